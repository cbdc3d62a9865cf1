// The whole tree, on paper and in files.

const PAPER = { width: 680, pitch: 11, rows: 76 }; // It fits both A4 and Letter.
const MOST_NAMED = { paper: 5000, svg: 20000, png: 1500 }; // A larger tree is drawn as an overview.

function sheet(frame) {
  const { width, height } = frame;
  const box = { width, height, viewBox: `0 0 ${width} ${height}`, class: "tree" };
  return make("svg", box, ...picture(frame));
}

function whole(width, pitch, mostNamed) {
  if (tips.length > mostNamed) pitch = (PAPER.rows * PAPER.pitch) / tips.length;
  return { width, pitch, top: 0, height: Math.ceil(tips.length * pitch + PADDING + FOOT) };
}

addEventListener("beforeprint", () => {
  const { width, pitch } = PAPER;
  if (tips.length > MOST_NAMED.paper) {
    const note = "The tree is too large to print with all its names. --plot tree.pdf has them all.";
    return byId("printed").replaceChildren(make("p", {}, note), sheet(whole(width, pitch, 0)));
  }
  const rows = Math.ceil(tips.length / Math.ceil(tips.length / PAPER.rows));
  const pages = [];
  for (let first = 0; first < tips.length; first += rows) {
    const count = Math.min(rows, tips.length - first);
    const height = count * pitch + PADDING + (state.lengths ? FOOT : PADDING);
    pages.push(
      sheet({ width, height, pitch, top: first * pitch, rows: [first, first + count - 1] }),
    );
  }
  byId("printed").replaceChildren(...pages);
});
addEventListener("afterprint", () => byId("printed").replaceChildren());

// A file that needs nothing else, with the legend under the tree.
function figure(mostNamed) {
  const frame = whole(900, 14, mostNamed);
  const keys = [...byId(state.source ? "shown" : "legend").querySelectorAll("[data-key]")];
  let [x, y] = [PADDING, frame.height + 10];
  const legend = keys.flatMap((item) => {
    const [style, text] = [item.dataset.key, item.textContent.trim()];
    const width = 12 * ems(text) + (style ? 34 : 14);
    if (x + width > frame.width) [x, y] = [PADDING, y + 18];
    const d = /slice|hollow/.test(style) ? wedge(x + 8, y, 5, 0, 1) : `M${x} ${y}h14`;
    const key = style
      ? [make("path", { class: style, d, "stroke-width": /weak|against/.test(style) ? 3 : 1.5 })]
      : [];
    const label = words(x + (style ? 18 : 0), y, 12, text);
    x += width;
    return [...key, label];
  });
  const svg = sheet(frame);
  const [width, height] = [frame.width, y + 16];
  const style = document.createElementNS(svg.namespaceURI, "style");
  style.textContent = byId("tree-style").textContent;
  svg.prepend(style, make("rect", { width, height, class: "paper" }));
  svg.append(...legend);
  svg.setAttribute("height", height);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  return { text: new XMLSerializer().serializeToString(svg), width, height };
}

function save(name, content) {
  const href = URL.createObjectURL(content);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

onClick("save-newick", () => save("tree.nwk", new Blob([`${byId("newick").textContent}\n`])));
onClick("save-svg", () =>
  save("tree.svg", new Blob([figure(MOST_NAMED.svg).text], { type: "image/svg+xml" })),
);
onClick("save-png", async () => {
  const { text, width, height } = figure(MOST_NAMED.png);
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const scale = Math.min(2, 32000 / height); // Browsers make no taller canvas.
  const canvas = make("canvas", { width: width * scale, height: Math.floor(height * scale) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((content) => save("tree.png", content));
});
