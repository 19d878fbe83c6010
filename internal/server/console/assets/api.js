// Calls the server. Paths are relative, so a proxy may serve the console under a prefix.

import {parse} from './format.js';

/** The token lasts as long as the tab, and travels only in a header. */
export const token = {
  get: () => sessionStorage.getItem('token') ?? '',
  set: value => sessionStorage.setItem('token', value),
};

/** request throws an Error with the status and the diagnostics of a refusal. */
export async function request(path, {method, body, signal} = {}) {
  const headers = token.get() ? {Authorization: `Bearer ${token.get()}`} : {};
  const response = await fetch(path, {method, headers, signal, body: body && JSON.stringify(body)}).catch(error => {
    throw signal?.aborted ? error : new Error('The server cannot be reached.');
  });
  if (response.ok) return response;
  const {error = `the server answered ${response.status}`, diagnostics} = await response.json().catch(() => ({}));
  throw Object.assign(new Error(`${error[0].toUpperCase()}${error.slice(1)}.`), {status: response.status, diagnostics});
}

export async function call(path, options) {
  return parse(await (await request(path, options)).text());
}

export const isDenied = error => error.status === 401 || error.status === 403;

/** eachChunk hands take the whole lines of a response as they come. */
export async function eachChunk(response, take) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ''; ;) {
    const {value, done} = await reader.read();
    if (done) return;
    const lines = (rest + value).split('\n');
    rest = lines.pop();
    if (lines.length) take(lines);
  }
}

export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

/** poll repeats work until the signal, while the tab is in view. Calls never overlap. */
export async function poll(signal, work) {
  for (let first = true; !signal?.aborted; first = false) {
    if (first || !document.hidden) await work();
    await sleep(1000);
  }
}
