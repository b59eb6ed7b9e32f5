// An item's screen: sending its answers, and swapping in the next one.

import { answersOf, enhance, restore, validate } from "./form.js";
import { watchImages } from "./images.js";
import { fetchWithin } from "./outbox.js";
import { drafts, goHome, outbox, sayIfIdle } from "./session.js";

// The second click of a double click lands on the next item. It must not skip or submit that.
const DOUBLE_CLICK_MS = 600;
const SLOW_MS = 2000;

// The screen that follows `current`, loaded before it is needed.
class Ahead {
  constructor(current, ordered) {
    const ask = () => fetchWithin(current.dataset.next).then((reply) => (reply.status === 200 ? reply.text : ""));
    this.lapsesAt = Date.now() + current.dataset.leaseSeconds * 1000;
    this.loading = Promise.resolve(ordered)
      .then((html) => (typeof html === "string" ? html : ask()))
      .then((html) => {
        const holder = document.createElement("div");
        holder.innerHTML = html; // its images start to load now
        return (this.loaded = holder.querySelector("#screen"));
      });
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

// `ordered` may bring the screen after this one, along with the reply to the last answer.
export function show(screen, ordered) {
  const form = screen.querySelector("#answers");
  const { assignment, next, feedback } = screen.dataset;
  const canSeeImages = watchImages(screen);
  if (!form) return;
  if (outbox.holds(assignment)) return moveOn(screen, null, null, feedback);

  const isRevision = "answered" in screen.dataset;
  enhance(form);
  const stored = JSON.stringify(answersOf(form));
  const isChanged = () => isRevision && JSON.stringify(answersOf(form)) !== stored;
  const draft = drafts.all().get(assignment);
  if (draft) restore(form, draft);
  if (isChanged()) outbox.flush().then(() => isChanged() && sayIfIdle("changed"));

  const shownAt = performance.now();
  const ahead = next && !isRevision ? new Ahead(screen, ordered) : null;
  let isTouched = false;
  const send = (fields) => {
    drafts.remove(assignment);
    return outbox.add(assignment, fields, ahead && ahead.number());
  };
  form.addEventListener("input", () => {
    isTouched = true;
    sayIfIdle(isChanged() ? "changed" : ""); // "Saved" was about the item before
    drafts.set(assignment, answersOf(form));
  });
  screen.addEventListener("submit", (event) => {
    event.preventDefault();
    const isAnswer = event.target === form && !(event.submitter && event.submitter.name);
    const elapsed = performance.now() - shownAt;
    const isEcho = screen.dataset.swappedIn && !isTouched && elapsed < DOUBLE_CLICK_MS && event.target === form;
    if (isEcho || screen.inert || (isAnswer && !(canSeeImages() && validate(form)))) return;
    const reply = send([...answersOf(event.target, event.submitter), ["_seconds", String(elapsed / 1000)]]);
    moveOn(screen, ahead, reply, isAnswer ? feedback : undefined);
  });
  // A changed answer goes with whoever goes further back. An incomplete one stays a draft.
  form.addEventListener("click", ({ target }) => {
    if (target.closest(".asides a") && isChanged() && validate(form)) send(answersOf(form));
  });
}

async function moveOn(screen, ahead, reply, then) {
  screen.inert = true;
  screen.classList.add("sent");
  const slow = setInterval(() => sayIfIdle("connecting"), SLOW_MS);
  const following = ahead && (await ahead.screen());
  if (!following) return goHome(then);
  clearInterval(slow);
  screen.replaceWith(following);
  following.dataset.swappedIn = "1";
  scrollTo(0, 0);
  following.querySelector("h1").focus({ preventScroll: true });
  if (document.querySelector("#saving.connecting")) sayIfIdle("");
  show(following, reply);
}
