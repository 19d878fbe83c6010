// The workbench: edit the rules, see their errors in place, try them and deploy them.

import {call, isDenied} from './api.js';
import {confirmed, fill, h, problem} from './dom.js';
import {Draft} from './draft.js';
import {editor} from './editor.js';
import {badge, plural, quoting} from './format.js';
import {askForToken} from './signin.js';
import {trialPanel} from './trial.js';

function effectOf({kept, removed, warmed}, overtaken) {
  return [
    overtaken && h('p.notice.warn', 'The running rules have changed since you began. Deploying undoes that change.'),
    warmed.length > 0 && [h('h3', 'New or changed'), warmed.map(rule => h('p', badge(rule.name), ` warms up over ${rule.over}`,
      rule.depends_on_older && h('span.muted', '; ', quoting(rule.depends_on_older))))],
    removed.length > 0 && [h('h3', 'Removed'), h('p', removed.map(name => [badge(name), ' ']))],
    h('p.muted', `Unchanged, with their state: ${plural(kept.length, 'rule')}.`),
  ];
}

export function workbenchPage(signal) {
  let draft, file, diagnostics = [], checking = null;
  const text = editor(edited), trial = trialPanel(what => call('v1/trials', {method: 'POST', body: {files: draft.files, ...what}, signal}).catch(reword));
  const files = h('select', {'aria-label': 'File', onchange: () => show(files.value)}), state = h('span.grows', {id: 'state', role: 'status'});
  const revert = h('button', {id: 'revert', disabled: true, onclick: discard}, 'Revert');
  const deploy = h('button.primary', {id: 'deploy', disabled: true, onclick: () => putInForce().catch(reword).catch(fail)}, 'Deploy…');
  const problems = h('div.problems');
  const say = (look, ...words) => fill(state, h(`span.${look}`, words));
  const fail = error => say('bad', error.message);
  const put = (query, options) => call(`v1/rules${query}`, {method: 'PUT', body: {files: draft.files}, ...options});

  function reword(error) {
    throw isDenied(error) ? new Error('This needs the admin token.') : error;
  }

  function show(name) {
    files.value = file = name;
    text.load(draft.files[file]);
    text.mark(diagnostics.filter(d => d.file === file));
  }

  function goTo(name, line, column) {
    if (!Object.hasOwn(draft.files, name)) return;
    if (name !== file) show(name);
    text.goTo(line, column);
  }

  function report(found = []) {
    diagnostics = found;
    text.mark(found.filter(d => d.file === file));
    fill(problems, found.map(d => h(`button.problem.${d.severity}`, {onclick: () => goTo(d.file, d.line, d.column)},
      d.file && h('span.muted', `${d.file}:${d.line}:${d.column} `), quoting(d.message), d.fix && h('span.fix', quoting(d.fix)))));
  }

  async function check(abandoned, done = 'No errors') {
    try {
      report((await put('?dry-run', {signal: abandoned})).diagnostics);
      say('good', done, diagnostics.length > 0 && `, ${plural(diagnostics.length, 'warning')}`);
      deploy.disabled = !draft.changed;
    } catch (error) {
      if (abandoned.aborted) return;
      report(error.diagnostics);
      if (error.diagnostics) say('bad', plural(diagnostics.filter(d => d.severity === 'error').length, 'error'));
      else if (isDenied(error)) say('warn', 'Checking needs the admin token. ', h('button', {onclick: becomeAdmin}, 'Enter it'));
      else fail(error);
    }
  }

  function checkSoon(delay, done) {
    checking?.abort();
    const {signal: abandoned} = checking = new AbortController();
    deploy.disabled = true;
    revert.disabled = !draft.changed;
    say('muted', 'Checking…');
    setTimeout(() => abandoned.aborted || check(abandoned, done), delay);
  }

  function edited(value) {
    draft.edit(file, value);
    trial.outdate();
    checkSoon(350);
  }

  async function becomeAdmin() {
    if (await askForToken('Checking, trying and deploying rules need the admin token.')) checkSoon(0);
  }

  async function load(done) {
    draft = await Draft.load();
    const names = Object.keys(draft.files);
    fill(files, names.map(name => h('option', {value: name}, name)));
    diagnostics = [];
    show(names.includes(file) ? file : names[0]);
    checkSoon(0, done);
  }

  async function discard() {
    if (!await confirmed('Revert to the running rules?', 'Revert', h('p', 'Your edits will be lost.'))) return;
    draft.discard();
    trial.outdate();
    load().catch(fail);
  }

  async function putInForce() {
    if (!await confirmed('Deploy these rules?', 'Deploy', effectOf(await put('?dry-run'), await draft.isOvertaken()))) return;
    deploy.disabled = true;
    text.element.inert = true; // the deployed text replaces the draft
    say('muted', 'Warming up…');
    await put('').finally(() => text.element.inert = deploy.disabled = false);
    draft.discard();
    trial.outdate();
    await load('Deployed');
  }

  const source = h('section.card.source', h('div.toolbar', files, state, revert, deploy), text.element, problems);
  const loaded = load().catch(error => void fill(source, problem(error)));
  const onkeydown = event => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && trial.run();
  return {
    element: h('div.split.workbench', {onkeydown}, source, trial.element),
    open: (name, line) => loaded.then(() => line && goTo(Object.keys(draft?.files ?? {}).find(known => encodeURIComponent(known) === name), +line)),
  };
}
