// A key presses the link or button that names it in `data-key`, or enters such a box.

export const isTyping = ({ target }) => target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
export const isShortcut = (event) => !(event.ctrlKey || event.metaKey || event.altKey || isTyping(event));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && isTyping(event)) event.target.blur();
  if (!isShortcut(event)) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input, select")) control.focus();
  else control.click();
});
