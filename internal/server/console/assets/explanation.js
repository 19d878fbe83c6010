// Why one detection fired.

import {call, sleep} from './api.js';
import {card, empty, fill, h, problem} from './dom.js';
import {facts} from './facts.js';
import {badge, baseName, dateTime, emitted, fields, lasting, number} from './format.js';
import {highlighted} from './highlight.js';
import {timeline} from './timeline.js';

function heading(detection, why) {
  const [, file, line] = baseName(why?.source ?? '').match(/(.+):(\d+):\d+$/) ?? [];
  return h('section.card.heading',
    h('div.toolbar', h('h1', badge(detection.type)), h('span.muted.grows', [`#${number(detection['@seq'])}`, `${dateTime(detection.time)} UTC`, lasting(detection)].filter(Boolean).join(' · ')),
      file && h('a', {href: `#/workbench/${encodeURIComponent(file)}/${line}`}, `${file}:${line}`)),
    fields(emitted(detection)),
    why?.state && h('p.muted', `${why.rule} was in the state ${why.state.name}`, why.state.since && ` since ${dateTime(why.state.since)}`,
      ', and fired ', h('code', highlighted(why.state.handler))));
}

/** chain has an explanation, and those of the derived events behind it. */
const chain = why => [why, ...(why.operands ?? []).flatMap(operand => operand.events).flatMap(event => event.why ? chain(event.why) : [])];

function body(detection, why) {
  const all = chain(why), graph = [...new Map(all.flatMap(one => one.graph ?? []).map(part => [JSON.stringify(part), part])).values()];
  return [
    all.some(one => one.partial) && h('p.notice.warn', 'Some evidence is missing: retention has removed it, or it came before the rule was deployed.'),
    card('Timeline', timeline(detection, why)),
    graph.length > 0 && card('Graph path', graph.map(facts)),
    h('details.card', h('summary', 'JSON'), h('pre', JSON.stringify({...detection, '@why': why}, null, 2))),
  ];
}

/** explain fills an element, unless the signal comes first. */
export async function explain(into, seq, signal) {
  let detection = null;
  try {
    into.ariaBusy = true;
    await sleep(80); // the server replays for an answer, so a held arrow key must not ask for each
    detection = await call(`v1/detections?after=${seq - 1}&limit=1`, {signal}).catch(error => {
      throw error instanceof SyntaxError ? new Error(`There is no detection ${seq} yet.`) : error;
    });
    const slow = setTimeout(() => signal.aborted || fill(into, heading(detection), empty('Replaying the history…')), 300);
    const why = await call(`v1/detections/${seq}/why`, {signal}).finally(() => clearTimeout(slow));
    fill(into, heading(detection, why), body(detection, why));
  } catch (error) {
    if (!signal.aborted) fill(into, detection && heading(detection), problem(error));
  }
  into.ariaBusy = false;
}
