// An item cannot be rated until its pictures can be seen. A click on one enlarges it.

const isLoaded = (picture) => picture.complete && picture.naturalWidth > 0;

// Returns a function that says whether the pictures can be seen, and points at the cause if not.
export function watchPictures(screen) {
  const pictures = [...screen.querySelectorAll(".pictures img")];
  const failure = screen.querySelector("#image-failed");
  const reveal = screen.querySelector("#reveal");
  if (!pictures.length) return () => true;

  const update = () => {
    const next = screen.querySelector("#answers .button");
    if (next) next.disabled = !pictures.every(isLoaded);
    failure.hidden = !pictures.some((picture) => picture.complete && !isLoaded(picture));
  };
  const retry = () => {
    for (const picture of pictures) if (!isLoaded(picture)) picture.setAttribute("src", picture.src);
  };
  for (const picture of pictures) {
    picture.addEventListener("load", update);
    picture.addEventListener("error", update);
    picture.parentElement.addEventListener("click", (event) => {
      const dialog = document.querySelector("#zoom");
      if (!dialog.showModal) return;
      event.preventDefault();
      if (reveal && !reveal.checked) reveal.checked = true;
      else enlarge(picture, dialog);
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
    return pictures.every(isLoaded);
  };
}

function enlarge(picture, dialog) {
  const copy = dialog.appendChild(picture.cloneNode());
  dialog.addEventListener("close", () => copy.remove(), { once: true });
  copy.addEventListener("click", () => dialog.close());
  dialog.showModal();
}
