// An item cannot be rated until its pictures are on screen.
"use strict";

const pictures = [...document.querySelectorAll(".pictures img")];

function checkPictures() {
  const isShown = (picture) => picture.complete && picture.naturalWidth > 0;
  document.querySelector("#answers button").disabled = !pictures.every(isShown);
  document.querySelector("#image-failed").hidden = !pictures.some((p) => p.complete && !isShown(p));
}

for (const picture of pictures) {
  picture.addEventListener("load", checkPictures);
  picture.addEventListener("error", checkPictures);
}
if (pictures.length) checkPictures();
