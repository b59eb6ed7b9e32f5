// Answers wait here, on the device, until the server has said that it has them.

const TIMEOUT_MS = 20000;
const LONGEST_WAIT_MS = 5000;

// A Map stands in where the browser refuses storage. Answers then last as long as the page.
export class Store {
  constructor(prefix) {
    this.prefix = prefix;
    this.memory = new Map();
  }

  set(key, value) {
    try {
      localStorage.setItem(this.prefix + key, JSON.stringify(value));
    } catch {
      this.memory.set(key, value);
    }
  }

  remove(key) {
    this.memory.delete(key);
    try {
      localStorage.removeItem(this.prefix + key);
    } catch {}
  }

  all() {
    const found = new Map(this.memory);
    try {
      for (const name of Object.keys(localStorage)) {
        if (!name.startsWith(this.prefix)) continue;
        found.set(name.slice(this.prefix.length), JSON.parse(localStorage.getItem(name)));
      }
    } catch {}
    return found;
  }
}

export class Outbox {
  // `onState` hears "saving", "offline" or "saved". `onRefused` gets an entry that is invalid.
  constructor({ store, url, token, onState, onRefused }) {
    Object.assign(this, { store, url, token, onState, onRefused });
    addEventListener("online", () => this.wake && this.wake());
  }

  // With `after`, a screen's number, the first try also asks for the screen that follows that one.
  // Resolves to its HTML, or to nothing if it has to be asked for by itself.
  add(assignment, fields, after) {
    const id = [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("");
    const isAlone = !this.sending && !this.store.all().size;
    this.store.set(id, { assignment, fields: [...fields, ["_submission", id]], at: Date.now() });
    return new Promise((deliver) => {
      if (after && isAlone) this.order = { after, deliver };
      else deliver("");
      this.flush();
    });
  }

  holds(assignment) {
    return [...this.store.all().values()].some((entry) => entry.assignment === assignment);
  }

  // Resolves once nothing is waiting.
  flush() {
    if (!this.sending && this.store.all().size) this.sending = this.sendAll();
    return this.sending || Promise.resolve();
  }

  async sendAll() {
    let wait = 500;
    let anyRefused = false;
    this.onState("saving");
    while (this.store.all().size) {
      const [id, entry] = [...this.store.all()].sort((a, b) => a[1].at - b[1].at)[0];
      const status = await this.send(entry);
      // Only these are ours. A Wi-Fi sign-in page answers 200, and has saved nothing.
      if ([201, 204, 422].includes(status)) {
        this.store.remove(id);
        if (status === 422) {
          anyRefused = true;
          this.onRefused(entry);
        }
        continue;
      }
      this.onState("offline");
      await new Promise((wake) => setTimeout((this.wake = wake), wait));
      wait = Math.min(wait * 2, LONGEST_WAIT_MS);
    }
    this.sending = null;
    this.onState(anyRefused ? "" : "saved");
  }

  // The cookie, because a sign-in in another tab replaces the token that this page came with.
  currentToken() {
    const cookie = document.cookie.match(/(?:^|; )csrftoken=(\w+)/);
    return cookie ? cookie[1] : this.token;
  }

  async send(entry) {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
    const body = new URLSearchParams([...entry.fields, ["_age", (Date.now() - entry.at) / 1000]]);
    const { order } = this;
    let following = "";
    this.order = null;
    if (order) body.append("_after", order.after);
    try {
      const response = await fetch(this.url, {
        method: "POST",
        body,
        headers: { "Venire-Background": "1", "X-CSRFToken": this.currentToken() },
        signal: abort.signal,
      });
      if (response.status === 201) following = await response.text();
      return response.status;
    } catch {
      return 0;
    } finally {
      clearTimeout(timer);
      if (order) order.deliver(following);
    }
  }
}
