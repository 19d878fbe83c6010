// Why one detection fired.

import {call, sleep} from './api.js';
import {card, empty, fill, h, problem} from './dom.js';
import {facts} from './facts.js';
import {badge, dateTime, emitted, fields, number} from './format.js';
import {highlighted} from './highlight.js';
import {timeline} from './timeline.js';

function heading(detection, why) {
  const [, file, line] = why?.source?.match(/([^/\\]+):(\d+):\d+$/) ?? [];
  return h('section.card.heading',
    h('div.toolbar', h('h1', badge(detection.type)), h('span.muted.grows', `#${number(detection['@seq'])} · ${dateTime(detection.time)} UTC`),
      file && h('a', {href: `#/workbench/${encodeURIComponent(file)}/${line}`}, `${file}:${line}`)),
    fields(emitted(detection)),
    why?.state && h('p.muted', `${why.rule} was in the state ${why.state.name} since ${dateTime(why.state.since)}, and fired `, h('code', highlighted(why.state.handler))));
}

/** knowledge has the graph's part in a detection, and in the derived events behind it. */
function knowledge(why, found = new Map()) {
  for (const part of why.graph ?? []) found.set(JSON.stringify(part), part);
  for (const operand of why.operands ?? []) for (const event of operand.events ?? []) if (event.why) knowledge(event.why, found);
  return [...found.values()];
}

function body(detection, why) {
  const graph = knowledge(why);
  return [
    why.partial && h('p.notice.warn', 'The server no longer has some of these events.'),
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
