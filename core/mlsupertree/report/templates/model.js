// The tree and what is chosen in it. The page's scripts are joined, in the order of viewer.py.
// Users' text reaches the page, and what is saved from it, only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { parent, depth, label, branch, shares, support, evidence } = data; // Nodes are in preorder.

const nodes = [...parent.keys()];
const end = nodes.map((node) => node + 1); // of each subtree
const level = nodes.map(() => 0); // branches on the longest path down to a tip
const lastChild = nodes.map(() => -1);
for (let node = nodes.length - 1; node > 0; node--) {
  end[parent[node]] = Math.max(end[parent[node]], end[node]);
  level[parent[node]] = Math.max(level[parent[node]], level[node] + 1);
  lastChild[parent[node]] = Math.max(lastChild[parent[node]], node);
}
const tips = [];
const firstRow = nodes.map((node) => (level[node] ? tips.length : tips.push(node) - 1));
const lastRow = nodes.map((node) => firstRow[end[node] - 1]);
const row = [...firstRow];
const size = nodes.map((node) => (level[node] ? 0 : (data.groups[node] ?? 1))); // in taxa
for (let node = nodes.length - 1; node >= 0; node--) {
  if (level[node]) row[node] = (row[node + 1] + row[lastChild[node]]) / 2;
  if (node) size[parent[node]] += size[node];
}

const isDoubtful = (node) => support[node] >= 0 && support[node] < data.confident;
const fromTheTop = (a, b) => row[a] - row[b] || a - b;
const doubtful = nodes.filter(isDoubtful).sort(fromTheTop);

const state = { pitch: 0, lengths: !!data.time, node: -1, source: null, matches: [], match: 0 };

// The branch that a taxon hangs from, or the node's own.
function branchNode(node) {
  while (node >= 0 && branch[node] < 0) {
    // The two sides of a root are one branch, whose values one of them has.
    const other = node === 1 ? end[1] : 1;
    if (parent[node] === 0 && lastChild[0] === end[1] && branch[other] >= 0) return other;
    node = parent[node];
  }
  return node;
}

const SHAPES = ["svg", "g", "path", "rect", "circle", "text", "tspan"];

function make(tag, attributes, ...content) {
  const element = SHAPES.includes(tag)
    ? document.createElementNS(byId("drawing").namespaceURI, tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...content);
  return element;
}

const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const twoPlaces = (value) => (Math.floor(100 * value + 1e-6) / 100).toFixed(2);
