// Asks for a token.

import {token} from './api.js';
import {confirmed, h} from './dom.js';

/** askForToken tells whether one was given. */
export async function askForToken(reason) {
  const input = h('input', {type: 'password', autocomplete: 'off', autofocus: true, pattern: '[ -~]*', title: 'Printable ASCII characters'});
  const given = await confirmed('Token', 'Use token', h('p', reason), h('label.stacked', 'Token', input),
    h('p.muted', 'It is kept in this tab until you close it. Leave it empty to forget it.'));
  if (given) token.set(input.value.trim());
  return given;
}
