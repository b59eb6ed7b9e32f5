// The form: fields that depend on others, missing answers, and number keys.

const fieldsOf = (form) => [...form.querySelectorAll(".field:not([hidden])")];
const isForTicking = (input) => input.type === "radio" || input.type === "checkbox";
const isAnswered = (field) =>
  [...field.elements].some((input) => (isForTicking(input) ? input.checked : input.value.trim()));
const needsMending = (field) =>
  ("required" in field.dataset && !isAnswered(field)) || [...field.elements].some((input) => !input.validity.valid);

export function enhance(form) {
  form.addEventListener("input", ({ target }) => {
    const field = target.closest(".field");
    field.classList.remove("invalid");
    if (target.type === "checkbox" && target.checked) {
      for (const other of field.elements) {
        if (other !== target && ("alone" in target.dataset || "alone" in other.dataset)) other.checked = false;
      }
    }
    applyConditions(form);
  });
  // A second click takes back an answer that was not required.
  for (const field of form.querySelectorAll(".field:not([data-required])")) {
    let chosen = field.querySelector(":checked");
    field.addEventListener("click", ({ target }) => {
      if (target.type !== "radio") return;
      chosen = target === chosen ? null : target;
      target.checked = chosen !== null;
      target.dispatchEvent(new Event("input", { bubbles: true }));
    });
  }
  applyConditions(form);
}

function applyConditions(form) {
  for (const part of form.querySelectorAll("[data-conditions]")) {
    const sent = new FormData(form);
    const holds = ([name, values]) => values.includes(answerTo(name, sent));
    part.hidden = part.disabled = !JSON.parse(part.dataset.conditions).every(holds);
  }
}

function answerTo(name, sent) {
  if (sent.has(name)) return sent.getAll(name).pop();
  const dot = name.indexOf(".");
  const ticked = dot < 0 ? [] : sent.getAll(name.slice(0, dot));
  if (!ticked.length) return null;
  if (ticked.includes("cannot_judge")) return "cannot_judge";
  return ticked.includes(name.slice(dot + 1)) ? "yes" : "no";
}

// Marks what is missing, and says whether all is well.
export function validate(form) {
  const missing = fieldsOf(form).filter(needsMending);
  for (const field of missing) field.classList.add("invalid");
  if (missing.length) {
    missing[0].scrollIntoView({ block: "center" });
    missing[0].elements[0].focus();
  }
  return !missing.length;
}

export function answersOf(form) {
  return [...new FormData(form)].filter(([name]) => name !== "csrfmiddlewaretoken");
}

export function restore(form, answers) {
  for (const input of form.querySelectorAll(".field [name]")) {
    const values = answers.filter(([name]) => name === input.name).map(([, value]) => value);
    if (isForTicking(input)) input.checked = values.includes(input.value);
    else input.value = values[0] || "";
  }
  applyConditions(form);
}

// A number answers the field that has the focus, or else the first without an answer.
export function pressNumber(form, number, key) {
  const open = (field) => !isAnswered(field);
  const field = document.activeElement.closest(".field") || fieldsOf(form).find(open);
  const box = field && field.querySelector("select, input:not([type=radio]):not([type=checkbox])");
  if (box) return box.focus(); // the key is then typed into it
  key.preventDefault();
  const input = field && field.querySelectorAll("input")[number - 1];
  if (!input) return;
  input.click();
  const later = fieldsOf(form).slice(fieldsOf(form).indexOf(field) + 1);
  const next = input.type === "radio" && later.find(open);
  (next ? next.elements[0] : input).focus();
}
