// Draws the tree for the screen, for paper or for a file. It leaves out what is out of view or
// smaller than a pixel, so its cost hardly grows with the tree.
// A frame has a width and a height, the pitch of its rows, and how far its top is scrolled.

const PADDING = 14;
const FOOT = 26; // Room for the time axis or the scale bar.
const READABLE = 15; // Pixels from one row to the next.
const SMALLEST_TEXT = 7;
const LONGEST_LABEL = 60;
const deepest = depth.reduce((a, b) => Math.max(a, b));

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "100px Arial, Helvetica, 'Liberation Sans', sans-serif";
const ems = (text) => ruler.measureText(text).width / 100;
const shortened = (text, most) =>
  text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}` : text;
const tagOf = (tip) => (data.tags[tip] ? `  ${data.tags[tip]}` : "");
const longestLabel = tips
  .map((tip) => shortened(label[tip], LONGEST_LABEL) + tagOf(tip))
  .sort((a, b) => b.length - a.length)
  .slice(0, 200)
  .reduce((most, text) => Math.max(most, ems(text)), 0);

// Adds to a frame where things go. Names get the room that they need, and the tree the rest.
function measured(frame) {
  const { width, pitch, top } = frame;
  // Where rows are too close for their names, every so many keep theirs, as landmarks.
  const step = pitch < SMALLEST_TEXT ? Math.ceil(16 / pitch) : 1;
  const font = step > 1 ? 10 : Math.min(pitch * 0.9, width < 500 ? 11 : 13);
  const needed = Math.max(1.05 * font * longestLabel, state.lengths ? 10 * ems(data.time) : 0);
  const room = Math.min(needed, Math.max(0.4 * width, Math.min(0.62 * width, 260)));
  const span = width - room - PADDING - (step > 1 ? 22 : 12);
  // In a deep tree, most of the width goes to the levels near the tips, where nodes crowd.
  const power = span / level[0] < 24 && step === 1 ? 0.75 : 1;
  const share = (node) =>
    state.lengths ? depth[node] / deepest : 1 - (level[node] / level[0]) ** power;
  const x = (node) => +(PADDING + span * share(node)).toFixed(1);
  const atRow = (at) => +(PADDING + (at + 0.5) * pitch - top).toFixed(1);
  const radius = Math.max(2, Math.min(6.5, pitch * 0.45, Math.max(3.5, span / level[0] / 2)));
  return { ...frame, step, font, room, span, radius, x, atRow, y: (node) => atRow(row[node]) };
}

function wedge(x, y, radius, from, to) {
  if (to - from > 0.9999) return `M${x - radius} ${y}a${radius} ${radius} 0 1 0 0-.01z`;
  const at = (turn) =>
    [x + radius * Math.sin(2 * Math.PI * turn), y - radius * Math.cos(2 * Math.PI * turn)]
      .map((value) => value.toFixed(2))
      .join(" ");
  return `M${x} ${y}L${at(from)}A${radius} ${radius} 0 ${+(to - from > 0.5)} 1 ${at(to)}z`;
}

const words = (x, y, font, text, more = {}) =>
  make("text", { x, y: +(y + 0.35 * font).toFixed(1), "font-size": font, ...more }, text);

function lineStyle(node) {
  const { source } = state;
  if (source) return source.conflicts.has(node) ? "against" : source.spans(node) ? "lines" : "idle";
  const dashed = branch[node] >= 0 && shares[branch[node]][0] === 0;
  return (
    (isDoubtful(node) ? (support[node] < data.weak ? "weak" : "doubtful") : "lines") +
    (dashed ? " dashed" : "")
  );
}

// A branch's pie: all source trees together, or the verdict of the one that is shown.
function pieOf(node) {
  if (branch[node] < 0) return null;
  if (!state.source) return shares[branch[node]];
  const slice = state.source.slices.get(branch[node]);
  return slice === undefined ? null : [0, 1, 2, 3].map((k) => +(k === slice));
}

// The order is that of painting.
const LAYERS = [
  "idle",
  "lines",
  "lines dashed",
  "doubtful",
  "doubtful dashed",
  "weak",
  "weak dashed",
].concat([
  "against",
  "folded",
  "held",
  "hollow",
  "slice0",
  "slice1",
  "slice2",
  "slice3",
  "tagged",
  "flow",
  "arrow",
]);

function picture(given) {
  const frame = measured(given);
  const { height, pitch, step, radius, x, y, atRow } = frame;
  const [first, last] = frame.rows ?? [0, tips.length];
  const paths = Object.fromEntries(LAYERS.map((name) => [name, ""]));
  const texts = [];
  const numbered = [];
  const inked = new Set();
  const once = (style, ...place) => {
    const key = style + place.map(Math.round);
    return step === 1 || (!inked.has(key) && inked.add(key));
  };
  for (let node = 0; node < nodes.length; node++) {
    const [top, bottom] = [atRow(firstRow[node]), atRow(lastRow[node])];
    if (bottom < -pitch || top > height + pitch || lastRow[node] < first || firstRow[node] > last) {
      node = end[node] - 1;
      continue;
    }
    const [across, down] = [x(node), y(node)];
    const isSpeck = level[node] > 0 && bottom - top < 1 && node > 0;
    if (level[node] && !isSpeck && once("down", across, y(node + 1))) {
      const [from, to] = [Math.max(-5, y(node + 1)), Math.min(height + 5, y(lastChild[node]))];
      const style = state.source && !state.source.spans(node) && node ? "idle" : "lines";
      if (from < to) paths[style] += `M${across} ${from}V${to}`;
    }
    if (down < -pitch || down > height + pitch) continue;
    const left = node ? x(parent[node]) : 2;
    const style = lineStyle(node);
    if ((node || data.rooted) && once(style, left, down))
      paths[style] += `M${left} ${down}H${across}`;
    if (isSpeck) {
      const inside = style === "idle" ? style : "lines";
      if (once(inside, down)) paths[inside] += `M${across} ${down}H${x(end[node] - 1)}`;
      node = end[node] - 1;
      continue;
    }
    const pie = (step === 1 || bottom - top > 40) && pieOf(node);
    if (pie && once("pie", across / 4, down / 4)) {
      let turn = 0;
      pie.forEach((share, k) => {
        if (share > 0) paths[`slice${k}`] += wedge(across, down, radius, turn, (turn += share));
      });
      if (turn === 0) paths.hollow += wedge(across, down, radius / 2, 0, 1);
    }
    if (step === 1 && !state.source && support[node] >= 0 && support[node] < 1) numbered.push(node);
    // A clade is named once it is tall enough to be made out.
    const name = data.clades[node];
    if (
      name &&
      bottom - top + pitch >= 22 &&
      (step === 1 || once("name", across / 80, down / 14))
    ) {
      const fits = across - radius - 2 > 11 * ems(name);
      const style = { class: "clade-name", "text-anchor": fits ? "end" : "start" };
      texts.push(words(fits ? across - radius - 2 : across + 3, down + 7, 10.5, name, style));
    }
    if (data.groups[node] > 1) {
      paths.folded += `M${left} ${down}L${across} ${down - 0.42 * pitch}v${0.84 * pitch}z`;
    }
  }
  texts.push(...numbers(frame, numbered), ...names(frame, paths), ...flows(frame, paths));
  const lineWidth = Math.max(0.6, Math.min(1.2, pitch / 9));
  const layers = LAYERS.filter((name) => paths[name]).map((name) => {
    const bold = { doubtful: 1.5, weak: 2.6, against: 3 }[name.split(" ")[0]] ?? 1;
    return make("path", { class: name, d: paths[name], "stroke-width": bold * lineWidth });
  });
  const scale = state.lengths ? (data.time ? timeAxis : scaleBar)(frame) : [];
  return [...layers, ...texts, ...scale];
}

// Support stands above its branch. Where two numbers would collide, the lower value stays.
function numbers({ x, y, radius, font }, numbered) {
  const small = Math.min(10, 0.85 * font);
  const placed = [];
  for (const node of numbered.sort((a, b) => support[a] - support[b])) {
    const [right, middle] = [
      Math.max(x(node) - 0.9 * radius - 1.5, 2 * small),
      y(node) - 0.7 * small,
    ];
    const clear = (other) =>
      Math.abs(other.right - right) > 2.1 * small || Math.abs(other.middle - middle) > 0.9 * small;
    const fits = x(node) - x(parent[node]) > 2 * small + radius;
    if ((fits || isDoubtful(node)) && placed.every(clear)) placed.push({ node, right, middle });
  }
  return placed.map(({ node, right, middle }) => {
    const style = { class: isDoubtful(node) ? "support low" : "support", "text-anchor": "end" };
    return words(right, middle, small, twoPlaces(support[node]), style);
  });
}

function names({ height, pitch, top, step, font, room, span, rows, x, y }, paths) {
  const first = rows?.[0] ?? Math.max(0, Math.floor((top - PADDING) / pitch) - 1);
  const last = Math.min(tips.length - 1, rows?.[1] ?? (top + height) / pitch);
  const texts = [];
  let marked = -Infinity;
  for (let at = first; at <= last; at++) {
    const tip = tips[at];
    const absent = state.source && !state.source.holds(tip);
    const mark = state.source ? !absent && "held" : data.tags[tip] && "tagged";
    if (step > 1 && mark && at * pitch >= marked + 1) {
      marked = at * pitch;
      paths[mark] += `M${PADDING + span + 2} ${y(tip) - pitch / 2}h9v${Math.max(pitch, 1.5)}h-9z`;
    }
    if (at % step) continue;
    let [most, text] = [LONGEST_LABEL, shortened(label[tip], LONGEST_LABEL)];
    // A name that is too long gets smaller letters, and only then loses its middle.
    const own = Math.min(
      font,
      Math.max(SMALLEST_TEXT, Math.floor((10 * room) / ems(text + tagOf(tip))) / 10),
    );
    while (most > 8 && own * ems(text + tagOf(tip)) > room)
      text = shortened(label[tip], (most -= 2));
    const kind = data.groups[tip] ? "group" : data.italic ? "taxon latin" : "taxon";
    const left = step > 1 ? PADDING + span + 14 : x(tip) + 5;
    const element = words(left, y(tip), own, text, { class: kind + (absent ? " faint" : "") });
    if (data.tags[tip]) element.append(make("tspan", { class: "tag" }, tagOf(tip)));
    texts.push(element);
  }
  return texts;
}

function flows({ x, y }, paths) {
  return data.flows.flatMap(([name, donor, recipient, directed]) => {
    const points = [donor, recipient]
      .filter((node) => node > 0)
      .map((node) => [0.6 * x(parent[node]) + 0.4 * x(node), y(node)]);
    if (points.length === 2) {
      const [[x1, y1], [x2, y2]] = points;
      const [bendX, bendY] = [Math.max(0, (x1 + x2) / 2 - 30), (y1 + y2) / 2];
      paths.flow += `M${x1} ${y1}Q${bendX} ${bendY} ${x2} ${y2}`;
      for (const [tipX, tipY] of points.slice(+directed)) {
        const length = Math.hypot(bendX - tipX, bendY - tipY) / 9 || 1;
        const [dx, dy] = [(bendX - tipX) / length, (bendY - tipY) / length];
        paths.arrow += `M${tipX} ${tipY}l${dx + dy / 3} ${dy - dx / 3}l${-dy / 1.5} ${dx / 1.5}z`;
      }
    }
    return points.map(([left, down]) =>
      words(left + 4, down + 7, 11, name, { class: "flow-name" }),
    );
  });
}

function scaleBar({ span, height }) {
  const length = 10 ** Math.floor(Math.log10(deepest / 4));
  const right = PADDING + (span * length) / deepest;
  return [
    make("path", { class: "lines", "stroke-width": 2, d: `M${PADDING} ${height - 12}H${right}` }),
    words(right + 6, height - 12, 12, `${+length.toPrecision(1)}`),
  ];
}

// The present is at the deepest tip.
function timeAxis({ width, span, height }) {
  const least = deepest / Math.min(8, span / 45);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((k) => k * power >= least);
  const ages = Array.from({ length: Math.floor(deepest / step) + 1 }, (_, at) => at * step);
  const at = (age) => PADDING + span * (1 - age / deepest);
  const y = height - 20;
  const ticks = ages.map((age) => `M${at(age)} ${y}v4`).join("");
  const font = Math.min(11, (width - at(0) - 14) / ems(data.time));
  return [
    make("rect", { x: 0, y, width, height: 20, class: "paper" }),
    make("path", { class: "lines", d: `M${PADDING} ${y}h${span}${ticks}` }),
    ...ages.map((age) =>
      words(at(age), y + 12, 11, `${+age.toPrecision(3)}`, { "text-anchor": "middle" }),
    ),
    words(at(0) + 10, y + 12, font, data.time),
  ];
}
