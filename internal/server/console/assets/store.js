// The latest detections, followed from the server. They stay lines of JSON: a search
// scans the text, and only the rows in view are parsed.

import {eachChunk, request, sleep} from './api.js';
import {status} from './status.js';

export const CAPACITY = 100000;

/** rows has {seq, type, line}, oldest first. listener hears of each change. */
export const store = {rows: [], types: new Set(), instance: null, listener: null};

function add(lines) {
  for (const line of lines) {
    const type = JSON.parse(line.slice('{"type":'.length, line.indexOf(',"time":')));
    store.types.add(type);
    store.rows.push({seq: parseInt(line.slice(line.lastIndexOf(':') + 1)), type, line});
  }
  if (store.rows.length > CAPACITY) store.rows = store.rows.slice(-CAPACITY);
  store.listener?.();
}

/** follow goes on where it left off, until the signal. */
export async function follow(signal) {
  for (let gone = false; !signal.aborted;) {
    const {instance, detections} = status.now;
    let after = store.rows.at(-1)?.seq ?? -1;
    if (gone || instance !== store.instance || after < Math.max(0, detections - CAPACITY)) {
      after = Math.max(0, detections - CAPACITY);
      Object.assign(store, {rows: [], types: new Set(), instance});
      store.listener?.();
    }
    try {
      // After a 410, all that retention has kept is less than we asked for.
      const response = await request(`v1/detections?follow${gone ? '' : `&after=${after}`}`, {signal});
      gone = false;
      await eachChunk(response, add);
    } catch (error) {
      gone = error.status === 410; // the header tells of any other failure
    }
    if (!gone) await sleep(2000);
  }
}

/** matcher takes words that must all occur, in any case. name=text looks at the start of one field. */
export function matcher(query, type) {
  const literal = text => JSON.stringify(text).slice(1, -1).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const patterns = query.split(/\s+/).filter(Boolean).map(word => {
    const [, name, value] = word.match(/^([^=]+)=(.*)$/) ?? [];
    return new RegExp(name ? `"${literal(name)}":"?${literal(value)}|${literal(word)}` : literal(word), 'i');
  });
  return row => (!type || row.type === type) && patterns.every(pattern => pattern.test(row.line));
}
