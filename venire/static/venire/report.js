// Fetches a folded part of a large report when it is opened. Without this, a link leads to it.

const asOf = (page) => page.querySelector(".freshness time")?.dateTime;

async function fill(gap) {
  const link = gap.querySelector("a");
  [gap.ariaBusy, link.textContent] = ["true", "Loading…"];
  try {
    const response = await fetch(link.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // If the report was computed anew meanwhile, its parts must not be mixed with this one's.
    if (asOf(page) !== asOf(document)) return location.assign(link.href);
    const target = gap.closest(":target");
    gap.replaceWith(page.getElementById(gap.id));
    target?.scrollIntoView(); // the page may have been too short to bring it to the top
  } catch {
    [gap.ariaBusy, link.textContent] = [null, "This part did not load. Try again"];
  }
}

function fillOpenFolds() {
  document.querySelectorAll("[data-fold][open] .report-gap:not([aria-busy])").forEach(fill);
}

document.addEventListener("toggle", fillOpenFolds, true);
fillOpenFolds();
