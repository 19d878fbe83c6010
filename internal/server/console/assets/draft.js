// The rules being edited. A draft outlasts a reload of its tab.

import {call} from './api.js';
import {status} from './status.js';

const key = () => `draft ${status.now.instance}`;
const running = async () => (await call('v1/rules')).files;
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Draft {
  /** base has the files that the edits began from. */
  constructor(base, files = {...base}) {
    Object.assign(this, {base, files});
  }

  static async load() {
    const saved = JSON.parse(sessionStorage.getItem(key()));
    return saved ? new Draft(saved.base, saved.files) : new Draft(await running());
  }

  get changed() {
    return !same(this.base, this.files);
  }

  edit(name, text) {
    this.files[name] = text;
    this.discard();
    try {
      if (this.changed) sessionStorage.setItem(key(), JSON.stringify(this));
    } catch {
      // One that is too large for the browser to store lasts while the page is open.
    }
  }

  discard() {
    sessionStorage.removeItem(key());
  }

  /** isOvertaken tells whether the running rules have changed since the edits began. */
  async isOvertaken() {
    return !same(this.base, await running());
  }
}
