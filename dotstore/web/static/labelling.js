// A label is a plain form post, after which the page loads anew. This keeps the reader's place across that.
// It runs before steps.js, which rewrites the address.

const form = document.getElementById("labelling");
const list = document.getElementById("steps");
const segments = [...document.querySelectorAll(".segment")];
const { author, note, step, step_type: stepType } = form.elements;
let place = null;

function say(text, tone = "") {
  Object.assign(document.getElementById("saved"), { textContent: text, className: tone });
}

function remember(more) {
  place = { ...place, ...more };
  sessionStorage.setItem("place", JSON.stringify(place));
}

function restore({ open, top, y, onward }) {
  if (onward) return location.replace(onward);
  for (const [index, segment] of segments.entries()) segment.open = open[index];
  list?.scrollTo(0, top);
  scrollTo(0, y);
}

function lacking(label) {
  if (label === "note" && !note.value.trim()) return "Write a note first";
  return ["step_type", "first_wrong"].includes(label) && !step.value ? "Choose a step first" : null;
}

form.addEventListener("submit", (event) => {
  const lack = lacking(event.submitter.value);
  if (lack || place) event.preventDefault();
  if (lack) return say(lack, "bad");
  document.activeElement.blur();
  say("Saving…");
  remember({ open: segments.map((segment) => segment.open), top: list?.scrollTop, y: scrollY });
});

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || ![stepType, author].includes(event.target)) return;
  event.preventDefault();
  if (event.target === author) author.blur();
  else form.requestSubmit(form.querySelector("[value=step_type]"));
});

// Leaving now could cancel the post, so a quick `n` takes effect once the label is saved.
document.addEventListener("click", (event) => {
  const link = event.target.closest(".stepper a");
  if (!place || !link) return;
  event.preventDefault();
  remember({ onward: link.href });
});

document.addEventListener("chosen", ({ detail: id }) => {
  step.value = id ?? "";
  stepType.value = document.querySelector(".step.chosen .type")?.textContent;
  if (!stepType.value) stepType.selectedIndex = 0;
});

addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

author.value = localStorage.getItem("author") ?? "";
author.addEventListener("input", () => localStorage.setItem("author", author.value));

const left = JSON.parse(sessionStorage.getItem("place"));
sessionStorage.removeItem("place");
if (location.hash === "#recorded" && left) {
  say("Saved", "good");
  restore(left);
}
