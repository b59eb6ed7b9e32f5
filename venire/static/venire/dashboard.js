// Progress that keeps itself up to date.
"use strict";

const REFRESH_MS = 5000;

async function refresh() {
  const live = document.querySelector("#live");
  const isInUse = () => live.querySelector(":focus-visible") || !getSelection().isCollapsed;
  try {
    if (document.hidden || isInUse()) return;
    const html = await (await fetch(location.href)).text();
    const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("#live");
    if (fresh && !isInUse()) live.replaceWith(fresh);
  } catch {
    // Offline for now: the next turn tries again.
  } finally {
    setTimeout(refresh, REFRESH_MS);
  }
}
setTimeout(refresh, REFRESH_MS);
