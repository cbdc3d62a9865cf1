// The panel beside the tree, about a branch, a taxon or a source tree.

const MOST_LISTED = 300;
const VERDICTS = [
  "Support it: A with B",
  "Favour rival 1: A with C",
  "Favour rival 2: A with D",
  "Conflict in another way",
  "Leave it open in a polytomy",
];
const introduction = [...byId("details").childNodes];

const taxonName = (text) => make("span", { class: data.italic ? "latin" : "" }, text);
const nodeButton = (node, ...content) =>
  make("button", { class: "link", "data-node": node }, ...content);
const sourceButton = (index, text = evidence.names[index]) =>
  make("button", { class: "link", "data-source": index }, text);

function taxonButton(taxon, { taxonRow }) {
  const tip = tips[taxonRow[taxon]];
  return tip ? nodeButton(tip, taxonName(evidence.taxa?.[taxon] ?? label[tip])) : "the root";
}

function cladeName(node) {
  const ends = [firstRow[node], lastRow[node]].map((at) => taxonName(label[tips[at]]));
  if (firstRow[node] === lastRow[node]) return [ends[0]];
  if (size[node] === 2) return [ends[0], " + ", ends[1]];
  const named = data.clades[node] ? `${data.clades[node]}: ` : "";
  return [named, ends[0], " to ", ends[1], ` (${counted(size[node], "taxon", "taxa")})`];
}

// The trees of one study are listed once, with their share of it.
function sourceList(trees) {
  const studies = new Map();
  for (const tree of trees) {
    const study = evidence.study?.[tree] ?? tree;
    if (!studies.has(study)) studies.set(study, { tree, study, share: 0 });
    studies.get(study).share += evidence.share?.[tree] ?? 1;
  }
  const buttons = [...studies.values()].slice(0, MOST_LISTED).map(({ tree, study, share }) => {
    const part = share < 0.9995 ? ` (${number(100 * share)}%)` : "";
    return sourceButton(tree, (evidence.studyNames ?? evidence.names)[study] + part);
  });
  const more = studies.size > MOST_LISTED ? [`and ${number(studies.size - MOST_LISTED)} more`] : [];
  return make("div", { class: "names" }, ...buttons, ...more);
}

const partial = () =>
  evidence.complete
    ? ""
    : make(
        "p",
        { class: "muted" },
        `This page names only the ${evidence.noun}s that fit worst. --votes names all.`,
      );

function disagreement(run, packed) {
  const [a, b, c, d] = state.source.witnesses(run).map((taxon) => taxonButton(taxon, packed));
  return ["It puts ", a, " with ", c, ", apart from ", b, " and ", d, "."];
}

function aboutBranch(node, packed) {
  const index = branch[node];
  const counts = packed.counts(index);
  const groups = VERDICTS.flatMap((title, verdict) => {
    if (!counts[verdict] && verdict > 0) return [];
    const key = make("span", { class: `key slice${sliceOf(index, verdict)}` });
    const trees = packed
      .votes(index)
      .filter((vote) => verdictOf(vote) === verdict)
      .map(treeOf);
    const heading = make("h4", {}, key, `${title} (${number(counts[verdict])})`);
    return make("section", { "data-verdict": verdict }, heading, sourceList(trees));
  });
  const silent = Math.max(0, evidence.numStudies - counts.reduce((sum, count) => sum + count));
  const facts = evidence.factNames.flatMap(([name, meaning], at) => {
    const value = packed.facts(index)[at];
    if (Number.isNaN(value)) return [];
    const shown = value.toPrecision(value >= 1000 ? 9 : 3);
    const text = value > 0 && value < 0.001 ? value.toExponential(1) : `${+shown}`;
    return make("tr", {}, make("th", { title: name }, meaning), make("td", {}, text));
  });
  const corners = [...packed.corners(index)].map((taxon, at) =>
    make("div", {}, make("b", {}, `${"ABCD"[at]} `), taxonButton(taxon, packed)),
  );
  const value = `Its ${data.supportName} is ${twoPlaces(support[node])}`;
  const run = state.source?.conflicts.get(node);
  return [
    make("h3", {}, `Branch b${index + 1}`),
    make("p", {}, ...cladeName(node)),
    support[node] < 0
      ? ""
      : isDoubtful(node)
        ? make("p", { class: "low" }, `${value}, so it is doubtful.`)
        : make("p", {}, `${value}.`),
    ...aboutAge(node),
    run
      ? make(
          "p",
          {},
          sourceButton(state.source.index),
          " contradicts it. ",
          ...disagreement(run, packed),
        )
      : "",
    make("div", { class: "muted" }, "It joins four subtrees, which hold:", ...corners),
    ...groups,
    make("h4", {}, `Lack the taxa to decide it (${number(silent)})`),
    partial(),
    make("table", {}, ...facts),
  ];
}

const aboutAge = (node) =>
  data.age?.[node] ? [make("p", {}, `Its age is ${+data.age[node].toPrecision(3)}.`)] : [];

function aboutTaxon(tip, packed) {
  const notes = (data.notes[tip] ?? []).map((note) => make("p", {}, note));
  const about = [make("h3", {}, taxonName(label[tip])), ...notes, ...aboutAge(tip)];
  if (!packed) return about;
  const isHere = (code) => code >= 0 && packed.taxonRow[code] === row[tip];
  const trees = [...evidence.names.keys()].filter((tree) => packed.tree(tree).some(isHere));
  const held = trees.length
    ? [make("h4", {}, `The ${evidence.noun}s that hold it`), sourceList(trees)]
    : [];
  return [...about, ...held];
}

function aboutSource(packed) {
  const { index, disputes, count } = state.source;
  const [contradicted, splits] = [evidence.contradicted[index], evidence.splits[index]];
  const items = disputes.slice(0, MOST_LISTED / 6).map((run) => {
    const node = run.path.at(-1);
    const about = make("div", { class: "muted" }, ...disagreement(run, packed));
    return make("li", {}, nodeButton(node, ...cladeName(node)), about);
  });
  const study = evidence.study && evidence.studyNames[evidence.study[index]];
  const taxa = counted(count - (packed.taxonRow[0] < 0), "taxon", "taxa");
  let conflict = `It conflicts with ${counted(disputes.length, "branch", "branches")} among its taxa, drawn in red:`;
  if (!disputes.length)
    conflict = contradicted ? "Its conflicts are collapsed or folded away." : "";
  return [
    make("h3", {}, evidence.names[index]),
    study && study !== evidence.names[index]
      ? make("p", {}, `It is one tree of the study ${study}.`)
      : "",
    make(
      "p",
      {},
      `It has ${taxa}. The tree contradicts ${number(contradicted)} of its ${counted(splits, "split")}.`,
    ),
    make("p", {}, conflict),
    make("ol", { id: "disputes" }, ...items),
    disputes.length > items.length ? `And ${number(disputes.length - items.length)} more.` : "",
  ];
}

async function showDetails() {
  const packed = await unpacked;
  const { node, source } = state;
  let content = source ? aboutSource(packed) : introduction;
  if (node >= 0) {
    const own = branchNode(node);
    const isTip = level[node] === 0;
    content = isTip ? aboutTaxon(node, packed) : [];
    if (!isTip && (own < 0 || (own !== node && parent[node] > 0))) {
      content = [
        make("h3", {}, node ? "Clade" : "The whole tree"),
        make("p", {}, ...cladeName(node)),
        ...aboutAge(node),
      ];
    }
    if (own >= 0)
      content.push(...(content.length ? [make("hr", {})] : []), ...aboutBranch(own, packed));
  }
  byId("details").replaceChildren(...content);
  byId("details").scrollTop = 0;
}
