// Choosing a step lights up what it depends on and what uses it. Without this file, a step is a plain link.
// Trace text is only ever moved with textContent and cloneNode.
import { isShortcut } from "./keys.js";

const reasoning = document.getElementById("reasoning");
const list = document.getElementById("steps");
const graph = document.getElementById("graph");
const inspector = document.getElementById("inspector");
const foldAll = document.getElementById("fold-all");
const MARGIN = 40;

const rowOf = (id) => document.getElementById(`step-${id}`);
const nodes = new Map([...graph.querySelectorAll(".node")].map((node) => [node.dataset.step, node]));
const nodeOf = (id) => nodes.get(id);
const idOf = (row) => row.id.slice("step-".length);
const related = (id, way) => rowOf(id)?.dataset[way].split(" ").filter(Boolean) ?? [];

const positions = new Map(reasoning.dataset.order.split(" ").map((id, position) => [id, position]));
const rows = [...list.querySelectorAll(".step")].filter((row) => !row.closest("details.pruned"));
const segments = [...list.querySelectorAll(".segment")];
const isLayered = Boolean(graph.querySelector(".layers"));
const help = inspector.firstElementChild;
let chosen = null;
let lit = [];

function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

function withStep(address, id) {
  const changed = new URL(address, location);
  if (id === null) changed.searchParams.delete("step");
  else changed.searchParams.set("step", id);
  return changed;
}

// Without a step, the address has to say which page this is.
function addressOf(id) {
  const address = withStep(location.pathname + location.search, id);
  if (id === null && list.dataset.page > 1) address.searchParams.set("page", list.dataset.page);
  else address.searchParams.delete("page");
  return address;
}

function light(target, name) {
  target?.classList.add(name);
  if (target) lit.push([target, name]);
}

// A Set visits what is added while it is being walked.
function closure(id, way) {
  const found = new Set([id]);
  for (const each of found) for (const next of related(each, way)) found.add(next);
  return found;
}

function lightAround(id) {
  const groups = { chosen: [id], needed: related(id, "needs"), using: related(id, "users") };
  for (const [name, ids] of Object.entries(groups)) {
    for (const each of ids) for (const target of [rowOf(each), nodeOf(each)]) light(target, name);
  }
  // In a chain nearly every earlier step is an ancestor, so only a declared graph shows whole lineages.
  const [above, below] = ["needs", "users"].map((way) => (isLayered ? closure(id, way) : new Set([id])));
  for (const each of [...above, ...below]) light(nodeOf(each), "kin");
  for (const edge of graph.querySelectorAll(".edge")) {
    if (above.has(edge.dataset.dst)) light(edge, "needed");
    else if (below.has(edge.dataset.src)) light(edge, "using");
  }
  light(graph, "focused");
}

function mention(id) {
  const copy = (selector) => rowOf(id)?.querySelector(selector).cloneNode(true);
  const link = element("a", "mention", element("b", "", id), copy(".type") ?? "", copy(".words") ?? "on another page");
  link.href = addressOf(id);
  link.dataset.step = id;
  return link;
}

function section(title, name, ids) {
  const heading = element("h3", name, `${title} ${ids.length > 1 ? `${ids.length} steps` : ids.length ? "one step" : "nothing"}`);
  return element("div", "", heading, ...ids.map(mention));
}

// Scrolls the pane alone, where scrollIntoView would move the page too.
function reveal(pane, target, always = false) {
  if (!target) return;
  const [outer, inner] = [pane, target].map((each) => each.getBoundingClientRect());
  if (always || inner.top < outer.top + MARGIN || inner.bottom > outer.bottom - MARGIN) {
    pane.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 2;
  }
  if (isLayered && (inner.left < outer.left || inner.right > outer.right)) {
    pane.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
  }
}

// A step of a folded segment is where its segment is.
const boxOf = (row) => (row.closest(".segment:not([open])") ?? row).getBoundingClientRect();

function rowsInView() {
  const { top, bottom } = list.getBoundingClientRect();
  return rows.filter((row) => boxOf(row).bottom > top + 8 && boxOf(row).top < bottom - 8);
}

// One tab stop stands for the whole list; the keys move within it.
function setTabStop(row) {
  for (const link of list.querySelectorAll("a[tabindex='0']")) link.tabIndex = -1;
  row.firstElementChild.tabIndex = 0;
}

function mark(id) {
  for (const [target, name] of lit) target.classList.remove(name);
  lit = [];
  rowOf(chosen)?.removeAttribute("aria-current");
  chosen = id;
  if (id === null) {
    inspector.replaceChildren(help);
  } else {
    lightAround(id);
    inspector.replaceChildren(
      section(`← ${id} depends on`, "needed", related(id, "needs")),
      section(`→ ${id} is used by`, "using", related(id, "users")),
    );
    rowOf(id).setAttribute("aria-current", "step");
    setTabStop(rowOf(id));
  }
  for (const link of document.querySelectorAll("[data-keeps-step]")) {
    link.setAttribute("href", withStep(link.getAttribute("href"), id));
  }
  document.dispatchEvent(new CustomEvent("chosen", { detail: id }));
}

function choose(id) {
  mark(id);
  if (id !== null) {
    const row = rowOf(id);
    row.closest("details")?.setAttribute("open", "");
    row.firstElementChild.focus({ preventScroll: true });
    reveal(list, row);
    reveal(graph, nodeOf(id));
  }
  history.replaceState(null, "", addressOf(id));
}

function show(id) {
  // A step that is folded away or on another page has to be drawn by the server.
  if (!nodeOf(id)) return location.assign(addressOf(id));
  choose(id);
  reasoning.scrollIntoView({ block: "nearest" });
  rowOf(id).scrollIntoView({ block: "nearest" });
}

// Unlike a move by one step, this leaves an entry in the history.
function follow(id) {
  if (nodeOf(id) && id !== chosen) history.pushState(null, "", addressOf(id));
  show(id);
}

// The chosen step, unless the reader has scrolled away from it.
function current(seen = rowsInView()) {
  return seen.includes(rowOf(chosen)) ? rowOf(chosen) : null;
}

function move(way) {
  const seen = rowsInView();
  const row = current(seen);
  const next = row ? rows[rows.indexOf(row) + way] : (seen[0] ?? rows[0]);
  const id = next ? idOf(next) : list.dataset[way > 0 ? "after" : "before"];
  if (id) show(id);
}

// Past the last of its stops it goes round to the first.
function jump(link, backwards) {
  const stops = link.dataset.stops.split(" ");
  const row = current();
  const from = row ? positions.get(chosen) : positions.get(idOf(rowsInView()[0] ?? rows[0])) - 0.5;
  if (backwards) follow(stops.findLast((id) => positions.get(id) < from) ?? stops.at(-1));
  else follow(stops.find((id) => positions.get(id) > from) ?? stops[0]);
}

function onClick(event) {
  const link = event.target.closest("[data-step], [data-stops]");
  const row = event.target.closest(".step");
  if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && !link?.dataset.stops)) return;
  if (link) event.preventDefault();
  if (link?.dataset.stops) {
    jump(link, event.shiftKey);
  } else if (link) {
    // So that Back returns to the step whose link this was.
    if (row && link.dataset.step !== idOf(row)) history.replaceState(null, "", addressOf(idOf(row)));
    follow(link.dataset.step);
  } else if (row && getSelection().isCollapsed && !event.target.closest("summary")) {
    choose(idOf(row));
  }
}

function onKey(event) {
  if (!isShortcut(event)) return;
  const arrows = list.contains(event.target) ? { ArrowDown: 1, ArrowUp: -1 } : {};
  const way = { j: 1, k: -1, ...arrows }[event.key];
  const link = document.querySelector(`[data-jump-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (event.key === "Escape") choose(null);
  if (way || link) event.preventDefault();
  if (way) move(way);
  else if (link) jump(link, event.key !== link.dataset.jumpKey);
}

// The map shows which steps are in view, and the arcs keep pace unless the reader is using them.
function onScroll() {
  const seen = rowsInView();
  if (isLayered || !seen.length) return;
  const inView = document.getElementById("in-view");
  inView?.setAttribute("x", positions.get(idOf(seen[0])));
  inView?.setAttribute("width", seen.length);
  const middle = current(seen) ?? (list.scrollTop ? seen[seen.length >> 1] : seen[0]);
  if (!graph.matches(":hover")) reveal(graph, nodeOf(idOf(middle)), true);
}

const isAllOpen = () => segments.every((segment) => segment.open);

function onToggle() {
  if (foldAll) foldAll.textContent = isAllOpen() ? "Fold all" : "Unfold all";
  onScroll();
}

function returnToAddress() {
  const id = new URLSearchParams(location.search).get("step");
  if (id === null) mark(null);
  else if (rowOf(id)) show(id);
  else location.reload();
}

// Unfolding all segments sends an event for each.
function oncePerFrame(work) {
  let frame;
  return () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(work);
  };
}

const unfolded = location.hash.startsWith("#node-") && document.getElementById(location.hash.slice(1));
const given = list.querySelector(".chosen");
inspector.hidden = false;
foldAll?.removeAttribute("hidden");
foldAll?.addEventListener("click", () => {
  const open = !isAllOpen();
  for (const segment of segments) segment.open = open;
  if (open) reveal(list, rowOf(chosen));
});
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
addEventListener("popstate", returnToAddress);
list.addEventListener("scroll", oncePerFrame(onScroll), { passive: true });
list.addEventListener("toggle", oncePerFrame(onToggle), true);
for (const link of reasoning.querySelectorAll("#steps a, .node")) link.tabIndex = -1;
setTabStop(rows[0]);
onToggle();
if (given) show(idOf(given));
if (unfolded) reveal(graph, unfolded, true);
else if (isLayered && !given) reveal(graph, graph.querySelector(".node.on-path") ?? graph.querySelector(".node"), true);
