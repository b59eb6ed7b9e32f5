// What makes researchers' pages handier. Each works without it.

if (navigator.clipboard) document.documentElement.classList.add("scripted");

// On a phone the tabs scroll sideways, so the current one is brought to the middle.
const tab = document.querySelector(".tabs [aria-current]");
tab?.parentNode.scrollTo(tab.offsetLeft - (tab.parentNode.clientWidth - tab.offsetWidth) / 2, 0);

document.addEventListener("click", async (event) => {
  const { target } = event;
  if (target.dataset.confirm && !confirm(target.dataset.confirm)) event.preventDefault();
  if (!target.dataset.copy) return;
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = "Copied";
});

// A second click sends nothing while the first is on its way.
const DOUBLE_CLICK_MS = 2000;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  if (event.timeStamp - sentAt.get(event.target) < DOUBLE_CLICK_MS) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (event.target.method === "post") sentAt.set(event.target, event.timeStamp);
});

// A form with `data-upload-limit` shows how much has been sent.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.uploadLimit) return;
  event.preventDefault();
  const data = new FormData(form);
  const [bar, status] = [form.querySelector("progress"), form.querySelector("[role=status]")];
  const size = [...data.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  if (size > form.dataset.uploadLimit) {
    status.textContent = `That is more than the limit of ${form.dataset.uploadLimit / 1e9} GB.`;
    return;
  }
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => Object.assign(bar, { max: total, value: loaded });
  request.onloadend = () => {
    if (request.status === 200) return location.assign(request.responseText);
    status.textContent = request.status === 422 ? request.responseText : "The upload failed. Try again.";
    bar.hidden = true;
  };
  request.open("POST", form.action);
  request.setRequestHeader("Venire-Background", "1");
  request.send(data);
  [bar.hidden, status.textContent] = [false, "Uploading…"];
});
