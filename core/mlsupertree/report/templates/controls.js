// The tree on the screen: zoom, search, and choosing by mouse, finger or key.

const view = byId("view");
const drawing = byId("drawing");
const LARGEST = Math.min(36, 16e6 / tips.length); // Browsers make nothing taller.

const onScreen = () => ({
  width: view.clientWidth,
  height: view.clientHeight,
  top: view.scrollTop,
  pitch: state.pitch,
});
const fittingPitch = () => Math.min(LARGEST, (view.clientHeight - PADDING - FOOT) / tips.length);

function draw() {
  if (!view.clientWidth) return; // It is hidden while the page is printed.
  const frame = measured(onScreen());
  const { width, height, pitch, radius, x, y, atRow } = frame;
  const band = (node, kind) => {
    const top = Math.max(-5, atRow(firstRow[node]) - pitch / 2);
    const tall = Math.max(2, Math.min(height + 5, atRow(lastRow[node]) + pitch / 2) - top);
    return make("rect", { x: x(node), y: top, width, height: tall, class: kind });
  };
  const matches = state.matches.filter((node) => Math.abs(y(node) - height / 2) < height);
  const own = branchNode(state.node);
  const ring = own >= 0 ? own : state.node;
  drawing.setAttribute("width", width);
  drawing.setAttribute("height", height);
  drawing.replaceChildren(
    ...matches.slice(0, 2000).map((node) => band(node, "match")),
    state.node >= 0 ? band(state.node, "clade") : "",
    ...picture(frame),
    ring >= 0 ? make("circle", { cx: x(ring), cy: y(ring), r: radius + 3, class: "chosen" }) : "",
  );
}

// Sets the zoom, and puts `anchorRow` at `anchorY`. By default the middle of the view stays put.
function zoom(pitch, anchorY = view.clientHeight / 2, anchorRow = null) {
  if (!view.clientWidth) return;
  anchorRow ??= (view.scrollTop + anchorY - PADDING) / state.pitch;
  state.pitch = Math.max(fittingPitch(), Math.min(LARGEST, pitch));
  const height = Math.max(view.clientHeight, tips.length * state.pitch + PADDING + FOOT);
  byId("sheet").style.height = `${height}px`;
  view.scrollTop = anchorRow * state.pitch + PADDING - anchorY;
  draw();
}

const centreOn = (node) => zoom(Math.max(state.pitch, READABLE), undefined, row[node] + 0.5);

function select(node) {
  state.node = node;
  draw();
  showDetails();
}

function goTo(node) {
  select(node);
  centreOn(node);
}

async function showSource(index) {
  const source = (state.source = index === null ? null : new Source(index, await unpacked));
  byId("shown").hidden = !source;
  byId("legend").hidden = !!source;
  select(-1);
  if (!source) return;
  byId("shown-name").textContent = evidence.names[index];
  centreOn(source.disputes[0]?.path.at(-1) ?? tips.find((tip) => source.holds(tip)));
}

// The next of `list`, which runs down the drawing, after the chosen node or before it.
function step(list, way) {
  const beyond = (node) => state.node < 0 || way * fromTheTop(node, state.node) > 0;
  const next = way > 0 ? (list.find(beyond) ?? list[0]) : (list.findLast(beyond) ?? list.at(-1));
  if (next !== undefined) goTo(next);
}

// ---- Search

const plain = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\s_]+/g, " ")
    .trim()
    .toLowerCase();
let searchable;

function showMatch(way) {
  const count = state.matches.length;
  state.match = count ? (state.match + way + count) % count : 0;
  const found = count ? `${number(state.match + 1)} of ${number(count)}` : "No such name";
  byId("matches").textContent = plain(byId("search").value) ? found : "";
  if (count) goTo(state.matches[state.match]);
  else draw();
}

byId("search").addEventListener("input", (event) => {
  const query = plain(event.target.value);
  searchable ??= nodes.map((node) => plain(label[node] || data.clades[node] || ""));
  const named = nodes.filter((node) => branch[node] >= 0 && query === `b${branch[node] + 1}`);
  state.matches = query
    ? [...named, ...nodes.filter((node) => searchable[node].includes(query))]
    : [];
  state.match = 0;
  showMatch(0);
});
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter") showMatch(event.shiftKey ? -1 : 1);
  if (event.key !== "ArrowDown") return;
  event.preventDefault();
  view.focus();
});

// ---- Buttons and links

const onClick = (id, action) => byId(id)?.addEventListener("click", action);
onClick("zoom-in", () => zoom(state.pitch * 1.6));
onClick("zoom-out", () => zoom(state.pitch / 1.6));
onClick("zoom-fit", () => zoom(0));
onClick("zoom-read", () =>
  zoom(READABLE, undefined, state.node < 0 ? null : row[state.node] + 0.5),
);
onClick("next-doubtful", () => step(doubtful, 1));
onClick("show-all", () => showSource(null));
byId("next-doubtful").hidden = !doubtful.length;
byId("lengths")?.addEventListener("change", (event) => {
  state.lengths = event.target.checked;
  draw();
});

document.addEventListener("click", async (event) => {
  const link = event.target.closest("[data-node], [data-source]");
  if (!link) return;
  event.preventDefault();
  if (link.href) location.hash = "tree"; // so that Back returns to the table
  const { node, source } = link.dataset;
  if (source) await showSource(Number(source));
  else {
    if (link.href) await showSource(null);
    goTo(Number(node));
  }
  if (link.href) byId("tree").scrollIntoView();
  byId("viewer").scrollIntoView({ block: "nearest" });
  view.focus({ preventScroll: true });
});

// ---- The drawing

drawing.addEventListener("click", (event) => {
  const { x, y, step, span } = measured(onScreen());
  const box = drawing.getBoundingClientRect();
  const [across, down] = [event.clientX - box.left, event.clientY - box.top];
  let [nearest, least] = [-1, event.pointerType === "touch" ? 24 : 14];
  for (const node of nodes) {
    const off = Math.abs(down - y(node));
    if (off > least) continue;
    const left = node ? x(parent[node]) : x(node);
    const right = level[node] ? x(node) : step > 1 && across < PADDING + span ? left : Infinity;
    // A pie is hit before a line that starts under it.
    const fromLine = Math.hypot(Math.max(0, left - across, across - right), off) + 4;
    const distance = level[node] ? Math.min(fromLine, Math.hypot(across - x(node), off)) : fromLine;
    if (distance < least) [nearest, least] = [node, distance];
  }
  select(nearest);
  if (nearest >= 0) byId("viewer").scrollIntoView({ block: "nearest" });
});

let stops;
const KEYS = {
  ArrowDown: (way = 1) => {
    stops ??= nodes
      .filter((node) => (evidence ? branch[node] >= 0 : data.tags[node]))
      .sort(fromTheTop);
    step(stops, way);
  },
  ArrowUp: () => KEYS.ArrowDown(-1),
  ArrowLeft: () => goTo(Math.max(0, parent[state.node] ?? 0)),
  ArrowRight: () => goTo(state.node < 0 || level[state.node] ? state.node + 1 : state.node),
  d: () => step(doubtful, 1),
  D: () => step(doubtful, -1),
  Escape: () => (state.node < 0 && state.source ? showSource(null) : select(-1)),
};
view.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
});

view.addEventListener(
  "wheel",
  (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const factor = Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 150);
    zoom(state.pitch * factor, event.clientY - view.getBoundingClientRect().top);
  },
  { passive: false },
);
view.addEventListener("scroll", draw);
new ResizeObserver(() => zoom(state.pitch || READABLE)).observe(view);

// A small tree needs no tall frame. A tree opens whole, unless a little scrolling would make its
// names readable.
byId("viewer").style.setProperty("--needed", `${tips.length * 24 + PADDING + FOOT}px`);
zoom(fittingPitch() > 3 || tips.length < 200 ? READABLE : 0, PADDING, 0);
