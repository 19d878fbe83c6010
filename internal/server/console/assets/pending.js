// The page of what is awaited, soonest first.

import {call, poll} from './api.js';
import {empty, fill, h, problem, refill, table} from './dom.js';
import {badge, dateTime, duration, fields, millis, number} from './format.js';
import {highlighted} from './highlight.js';
import {status} from './status.js';

const LIMIT = 200;

function row(item, now) {
  const since = millis(item.since), deadline = millis(item.deadline);
  const events = (item.operands ?? []).flatMap(operand => operand.events);
  return [
    badge(item.rule),
    [item.key && fields(item.key), events.map(event => h('div', event.type, ' ', fields(event.fields)))],
    [item.state && h('div.muted', `in the state ${item.state}`), item.awaits.map(text => h('div', h('code', highlighted(text))))],
    h('time', dateTime(item.deadline)),
    h('progress', {max: deadline - since || 1, value: now - since, 'aria-label': 'Time passed'}),
    duration(Math.max(0, Math.ceil((deadline - now) / 1000) * 1000)),
  ];
}

export function pendingPage(signal) {
  const rule = h('select', {'aria-label': 'Rule', onchange: refresh}, h('option', {value: ''}, 'All rules'),
    status.now.rules.map(({name}) => h('option', {value: name}, name)));
  const count = h('span.muted.grows'), content = h('div.scrolls');

  async function refresh() {
    const name = rule.value;
    try {
      const {total, pending} = await call(`v1/pending?${new URLSearchParams({limit: LIMIT, ...name && {rule: name}})}`, {signal});
      if (name !== rule.value) return;
      fill(count, total > 0 && `${number(total)} will be decided unless an event comes first.`, total > pending.length && ` These are the soonest ${pending.length}.`);
      // The status may be older than the list.
      const now = Math.max(...[status.now.time, ...pending.map(item => item.since)].filter(Boolean).map(millis));
      const rows = pending.map(item => row(item, now));
      refill(content, total ? table(['Rule', 'For', 'Awaits', 'Deadline (UTC)', 'Time passed', '#Left'], rows) : empty('Nothing is awaited.'));
    } catch (error) {
      fill(content, problem(error));
    }
  }

  poll(signal, refresh);
  return {element: h('div.page', h('section.card.pending', h('div.toolbar', h('h2', 'Pending'), count, rule), content))};
}
