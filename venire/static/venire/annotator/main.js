// Every page works without this. With it the next item is ready before it is needed, and answers
// are sent in the background until they arrive.

import { answersOf, enhance, pressNumber, restore, validate } from "./form.js";
import { Outbox, Store } from "./outbox.js";
import { watchImages } from "./images.js";

// The second click of a double click lands on the next item. It must not skip or submit that.
const DOUBLE_CLICK_MS = 600;

const { annotator, erased, home, token } = document.querySelector("main").dataset;
const drafts = new Store(`venire:${annotator}:draft:`);
const outbox = new Outbox({
  store: new Store(`venire:${annotator}:outbox:`),
  url: home,
  token,
  onState(state) {
    const line = document.querySelector("#saving");
    line.className = state;
    line.textContent = line.dataset[state] || "";
  },
  onRefused(entry) {
    drafts.set(entry.assignment, entry.fields);
    goHome();
  },
});

// The screen that follows `current`, loaded before it is needed.
class Ahead {
  constructor(current, ordered) {
    const ask = () => fetch(current.dataset.next).then((r) => (r.status === 200 ? r.text() : ""));
    this.lapsesAt = Date.now() + current.dataset.leaseSeconds * 1000;
    this.loading = Promise.resolve(ordered)
      .then((html) => html || ask())
      .then((html) => {
        const holder = document.createElement("div");
        holder.innerHTML = html; // its images start to load now
        return (this.loaded = holder.querySelector("#screen"));
      })
      .catch(() => null);
  }

  // Nothing, if the server must say what is next.
  screen() {
    return Date.now() < this.lapsesAt ? this.loading : null;
  }

  // Nothing, unless it is here already.
  number() {
    return this.screen() && this.loaded && this.loaded.dataset.number;
  }
}

async function goHome() {
  await outbox.flush();
  location.replace(home);
}

// `ordered` may bring the screen after this one, along with the reply to the last answer.
function show(screen, ordered) {
  const form = screen.querySelector("#answers");
  const { assignment, next } = screen.dataset;
  const canSeeImages = watchImages(screen);
  if (!form) return;
  const draft = drafts.all().get(assignment);
  if (draft) restore(form, draft);
  enhance(form);

  const shownAt = performance.now();
  const isRevision = "answered" in screen.dataset;
  const ahead = next && !isRevision ? new Ahead(screen, ordered) : null;
  let isTouched = false;
  form.addEventListener("input", () => {
    isTouched = true;
    if (!outbox.sending) outbox.onState(""); // "Saved" was about the item before
    drafts.set(assignment, answersOf(form));
  });
  form.addEventListener("submit", (event) => {
    const skips = event.submitter && event.submitter.name === "_skip";
    const elapsed = performance.now() - shownAt;
    const isEcho = screen.dataset.swappedIn && !isTouched && elapsed < DOUBLE_CLICK_MS;
    if (isEcho || screen.inert || !(skips || (canSeeImages() && validate(form)))) {
      event.preventDefault();
      return;
    }
    if (next) {
      event.preventDefault();
      const extra = skips ? ["_skip", "1"] : ["_seconds", String(elapsed / 1000)];
      const reply = outbox.add(assignment, [...answersOf(form), extra], ahead && ahead.number());
      moveOn(screen, ahead, reply);
    }
    drafts.remove(assignment);
  });
}

async function moveOn(screen, ahead, reply) {
  screen.inert = true;
  screen.classList.add("sent");
  const following = ahead && (await ahead.screen());
  if (!following) {
    goHome();
    return;
  }
  for (const form of following.querySelectorAll("form")) {
    const field = { type: "hidden", name: "csrfmiddlewaretoken", value: outbox.currentToken() };
    form.append(Object.assign(document.createElement("input"), field));
  }
  screen.replaceWith(following);
  following.dataset.swappedIn = "1";
  scrollTo(0, 0);
  following.querySelector("h1").focus({ preventScroll: true });
  show(following, reply);
}

function onKey(event) {
  const form = document.querySelector("#screen #answers");
  const isElsewhere = event.target.closest("textarea, dialog, details");
  if (!form || event.repeat || event.altKey || event.isComposing) return;
  const hasModifier = event.ctrlKey || event.metaKey;
  // By the key's place, so that it works on an Urdu or a Hindi layout too.
  const digit = !event.shiftKey && /^(?:Digit|Numpad)(\d)$/.exec(event.code);
  if (digit && !hasModifier && !isElsewhere) {
    pressNumber(form, Number(digit[1]) || 10, event);
  } else if (event.key === "Enter" && event.target.id === "reveal") {
    event.target.click();
  } else if (event.key === "Enter" && !event.target.closest("a, button, details, dialog")) {
    if (isElsewhere && !hasModifier) return;
    event.preventDefault();
    form.querySelector(".button").click();
  }
}

function start() {
  document.documentElement.classList.add("scripted");
  document.addEventListener("keydown", onKey);
  // A page that the back button brings out of the browser's memory may be long out of date.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  const screen = document.querySelector("#screen");
  const form = document.querySelector("#answers");
  outbox.flush();
  if (screen && outbox.holds(screen.dataset.assignment)) moveOn(screen, null);
  else if (screen) show(screen);
  else if (form) enhance(form);

  // Leaving by a link waits for the answers, so that the next page knows of them.
  document.addEventListener("click", async (event) => {
    const link = event.target.closest(".asides a, .foot a");
    if (!link || !outbox.sending) return;
    event.preventDefault();
    await outbox.flush();
    location.assign(link.href);
  });
}

if (erased) {
  const everything = new Store(`venire:${erased}:`);
  for (const key of everything.all().keys()) everything.remove(key);
} else {
  start();
}
