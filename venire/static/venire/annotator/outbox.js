// All that an annotator sends waits here, on the device, until the server has said that it has it.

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

// A reply's status, headers and text. The status is 0 if it did not come whole and in time.
export async function fetchWithin(url, options) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, { ...options, signal: abort.signal });
    return { status: response.status, headers: response.headers, text: await response.text() };
  } catch {
    return { status: 0 };
  } finally {
    clearTimeout(timer);
  }
}

// Tries until `attempt` resolves to something, ever more slowly, and at once when the line is back.
export async function retry(attempt, onFailure) {
  for (let wait = 500; !(await attempt()); wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
    onFailure();
    await new Promise((resolve) => {
      const wake = () => resolve(removeEventListener("online", wake));
      addEventListener("online", wake);
      setTimeout(wake, wait);
    });
  }
}

export class Outbox {
  // `onState` hears "saving", "offline", "unknown", "saved", or the cause of a refusal.
  // `onRefused` gets an entry that the server will never take, and the cause.
  constructor(annotator, url, token, { onState = () => {}, onRefused = () => {} }) {
    Object.assign(this, { url, token, onState, onRefused });
    this.store = new Store(`venire:${annotator}:outbox:`);
    this.lockedOut = new Promise((resolve) => (this.onLockedOut = resolve));
  }

  // `assignment` names the screen or the step. With `after`, a screen's number, the first try also
  // asks for the screen that follows that one. Resolves to its HTML, to "" if there is none, or to
  // null if the server has not said.
  add(assignment, fields, after) {
    const id = [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("");
    const isAlone = !this.sending && !this.store.all().size;
    this.store.set(id, { assignment, fields: [...fields, ["_submission", id]], at: Date.now() });
    return new Promise((deliver) => {
      if (after && isAlone) this.order = { after, deliver };
      else deliver(null);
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
    let last = "saved";
    this.onState("saving");
    while (this.store.all().size) {
      const [id, entry] = [...this.store.all()].sort((a, b) => a[1].at - b[1].at)[0];
      let result;
      await retry(
        async () => !["offline", "unknown"].includes((result = await this.send(entry))),
        () => {
          this.onState(result);
          if (result === "unknown") this.onLockedOut();
        },
      );
      this.store.remove(id);
      if (result !== "saved") {
        last = result;
        this.onRefused(entry, result);
      }
    }
    this.sending = null;
    this.onState(last);
  }

  // Resolves to "saved", "offline", or the server's cause for refusing.
  async send(entry) {
    const body = new URLSearchParams([...entry.fields, ["_age", (Date.now() - entry.at) / 1000]]);
    const { order } = this;
    this.order = null;
    if (order) body.append("_after", order.after);
    // The cookie, because a sign-in in another tab replaces the token that this page came with.
    const [, token = this.token] = document.cookie.match(/(?:^|; )csrftoken=(\w+)/) || [];
    const headers = { "Venire-Background": "1", "X-CSRFToken": token };
    const reply = await fetchWithin(this.url, { method: "POST", body, headers });
    if (order) order.deliver(reply.status === 201 ? reply.text : null);
    // Only these are ours. A Wi-Fi sign-in page answers 200, and has saved nothing.
    if (reply.status === 201 || reply.status === 204) return "saved";
    return (reply.status === 409 && reply.headers.get("Venire-Refused")) || "offline";
  }
}
