// An item cannot be rated until its images can be seen. A click on one enlarges it.

const isLoaded = (image) => image.complete && image.naturalWidth > 0;

// Returns a function that says whether the images can be seen, and points at the cause if not.
export function watchImages(screen) {
  const images = [...screen.querySelectorAll(".images img")];
  const failure = screen.querySelector("#image-failed");
  const reveal = screen.querySelector("#reveal");
  if (!images.length) return () => true;

  const update = () => {
    const next = screen.querySelector("#answers .button");
    if (next) next.disabled = !images.every(isLoaded);
    failure.hidden = !images.some((image) => image.complete && !isLoaded(image));
  };
  const retry = () => {
    for (const image of images) if (!isLoaded(image)) image.setAttribute("src", image.src);
  };
  for (const image of images) {
    image.addEventListener("load", update);
    image.addEventListener("error", update);
    image.parentElement.addEventListener("click", (event) => {
      const dialog = document.querySelector("#zoom");
      if (!dialog.showModal) return;
      event.preventDefault();
      if (reveal && !reveal.checked) reveal.checked = true;
      else enlarge(image, dialog);
    });
  }
  failure.querySelector("button").addEventListener("click", retry);
  update();

  return () => {
    if (reveal && !reveal.checked) {
      scrollTo(0, 0);
      reveal.focus();
      return false;
    }
    return images.every(isLoaded);
  };
}

function enlarge(image, dialog) {
  const copy = dialog.appendChild(image.cloneNode());
  dialog.addEventListener("close", () => copy.remove(), { once: true });
  copy.addEventListener("click", () => dialog.close());
  dialog.showModal();
}
