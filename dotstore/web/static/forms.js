// Addresses are made to be shared, so they leave out the filters that are not set.
document.querySelector("form[role=search]")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// After Back, a browser shows a form as it was left, beside the results of the form as it came.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.querySelectorAll("form[autocomplete=off]")) form.reset();
});

// Strings, comments and Postgres casts are matched only to be passed over.
const PARAMETER = /'[^']*'?|"[^"]*"?|--[^\n]*|\/\*[^]*?(?:\*\/|$)|::|(?<![\w\]]):([A-Za-z_]\w*)/g;
const query = document.querySelector("textarea");
const parameters = document.getElementById("parameters");
// A box that has gone keeps its value, as a name passes through others while it is retyped.
const boxes = new Map([...(parameters?.children ?? [])].map((label) => [label.lastElementChild.name, label]));

function boxOf(name) {
  if (!boxes.has(`param.${name}`)) {
    const label = document.createElement("label");
    label.append(`:${name} `, Object.assign(document.createElement("input"), { name: `param.${name}`, size: 14 }));
    boxes.set(`param.${name}`, label);
  }
  return boxes.get(`param.${name}`);
}

query?.addEventListener("input", () => {
  const names = new Set([...query.value.matchAll(PARAMETER)].map((match) => match[1]).filter(Boolean));
  parameters.replaceChildren(...[...names].map(boxOf));
});

query?.form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) query.form.requestSubmit();
});
