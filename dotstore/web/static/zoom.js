// Zooms a graph by buttons, keys, or the wheel with Ctrl, which is also what a pinch sends. Dragging moves it.

const FACTORS = { in: 1.4, out: 1 / 1.4 };
const LARGEST = 3;

function attach(buttons) {
  const pane = document.getElementById(buttons.dataset.zooms);
  const picture = pane.querySelector("svg");
  const { width, height } = picture.viewBox.baseVal;
  const fitted = () => Math.min(1, (pane.clientWidth - 8) / width, (pane.clientHeight - 8) / height);
  const scale = () => picture.getBoundingClientRect().width / width;

  // What lies at (x, y) of the pane stays there.
  function zoom(wanted, x = pane.clientWidth / 2, y = pane.clientHeight / 2) {
    const [outer, before] = [pane, picture].map((each) => each.getBoundingClientRect());
    const across = (outer.left + x - before.left) / before.width;
    const down = (outer.top + y - before.top) / before.height;
    pane.style.setProperty("--width", `${width * Math.min(LARGEST, Math.max(fitted(), wanted))}px`);
    pane.classList.add("zoomed");
    const after = picture.getBoundingClientRect();
    pane.scrollLeft += after.left + across * after.width - outer.left - x;
    pane.scrollTop += after.top + down * after.height - outer.top - y;
  }

  buttons.hidden = false;
  buttons.addEventListener("click", ({ target: { value } }) => value && zoom(scale() * (FACTORS[value] ?? 0)));
  pane.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const { left, top } = pane.getBoundingClientRect();
    zoom(scale() * Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
  });
  pane.addEventListener("mousemove", (event) => {
    if (event.buttons === 1 && event.target === picture) pane.scrollBy(-event.movementX, -event.movementY);
  });
  if ("fitted" in pane.dataset) zoom(0);
}

document.querySelectorAll("[data-zooms]").forEach(attach);
