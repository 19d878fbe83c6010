// The page of detections: a live list to search, and beside it why one of them fired.

import {empty, fill, h} from './dom.js';
import {explain} from './explanation.js';
import {badge, emitted, fields, moment, number, parse, plural} from './format.js';
import {list} from './list.js';
import {status} from './status.js';
import {CAPACITY, follow, matcher, store} from './store.js';

function row({line, type}) {
  const detection = parse(line);
  return [moment(detection.time, status.now.time), h('span', badge(type)), fields(emitted(detection))];
}

export function detectionsPage(signal) {
  const search = h('input', {type: 'search', placeholder: 'Search: words, or field=value', 'aria-label': 'Search', 'aria-keyshortcuts': '/', oninput: refilter, onkeydown: leaveSearch});
  const types = h('select', {'aria-label': 'Type', onchange: refilter}, h('option', {value: ''}, 'All types'));
  const pause = h('button', {onclick: togglePause}, 'Pause'), count = h('p.count.muted.small'), nothing = empty(), detail = h('div.detail');
  const rows = list('Detections', row, seq => {
    history.replaceState(null, '', `#/detections/${seq}`);
    choose(seq);
  });
  let paused = null, matches = [], scanned = 0, due = null, explaining = null;

  function offer(type) {
    const options = [...types.options].slice(1);
    if (!options.some(option => option.value === type)) types.add(h('option', {value: type}, type), options.find(option => option.value > type));
  }

  /** refresh scans only the rows that have come since it last ran. */
  function refresh() {
    due = null;
    const all = paused ?? store.rows, oldest = all[0]?.seq ?? Infinity;
    const fresh = all.slice(all.findLastIndex(r => r.seq <= scanned) + 1).filter(matcher(search.value, types.value));
    matches = matches.filter(r => r.seq >= oldest).concat(fresh);
    scanned = all.at(-1)?.seq ?? 0;
    store.types.forEach(offer);
    rows.show(matches);
    fill(nothing, all.length ? 'Nothing matches.' : 'Nothing has been detected yet.').hidden = matches.length > 0;
    const total = all.length === CAPACITY && oldest > 1 ? `the latest ${number(CAPACITY)} detections` : plural(all.length, 'detection');
    fill(count, matches.length < all.length ? `${number(matches.length)} of ${total}` : total, paused && ' · paused');
  }

  function refilter() {
    matches = [];
    scanned = rows.element.scrollTop = 0;
    refresh();
  }

  function leaveSearch(event) {
    if (event.isComposing || event.key !== 'Enter' && event.key !== 'ArrowDown') return;
    event.preventDefault();
    rows.enter();
  }

  function togglePause() {
    paused = paused ? null : [...store.rows];
    fill(pause, paused ? 'Resume' : 'Pause');
    refresh();
  }

  function choose(seq) {
    explaining?.abort();
    explaining = new AbortController();
    rows.mark(seq);
    if (seq) explain(detail, seq, AbortSignal.any([signal, explaining.signal]));
    else fill(detail, empty('Choose a detection to see why it fired.'));
  }

  function open(part = '') {
    const type = new URLSearchParams(part).get('type');
    if (type) offer(type);
    if (type) types.value = type;
    choose(/^\d+$/.test(part) ? +part : null);
    refilter();
  }

  addEventListener('keydown', event => {
    if (event.key !== '/' || event.target.matches('input')) return;
    event.preventDefault();
    search.focus();
  }, {signal});
  store.listener = () => store.rows.length ? due ??= setTimeout(refresh, 100) : refilter();
  follow(signal);
  return {element: h('div.split', h('section.card.master', h('div.toolbar', search, types, pause), nothing, rows.element, count), detail), open};
}
