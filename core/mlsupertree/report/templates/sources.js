// The source trees: their votes, and where one of them conflicts with the tree.

async function inflated(text, Type = Int32Array) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

function summed(values) {
  for (let at = 1; at < values.length; at++) values[at] += values[at - 1];
  return values;
}

const runsOf = (values, ends) => (at) => values.subarray(at ? ends[at - 1] : 0, ends[at]);
const rowsOf = (values, width) => (at) => values.subarray(at * width, (at + 1) * width);

const unpacked =
  evidence &&
  (async () => ({
    facts: rowsOf(await inflated(evidence.facts, Float32Array), evidence.factNames.length),
    counts: rowsOf(await inflated(evidence.counts, Float32Array), 5),
    corners: rowsOf(await inflated(evidence.corners), 4),
    taxonRow: await inflated(evidence.taxonRows), // The root of rooted source trees has row -1.
    votes: runsOf(
      summed(await inflated(evidence.voteSteps)),
      summed(await inflated(evidence.voteCounts)),
    ),
    // In postorder: a tip's taxon, or minus a fork's number of children.
    tree: runsOf(await inflated(evidence.sources), summed(await inflated(evidence.sourceSizes))),
  }))();

const treeOf = (vote) => vote >> 3;
const verdictOf = (vote) => vote & 7;
const sliceOf = (at, verdict) => (verdict === evidence.commoner[at] ? 1 : [0, 2, 2, 2, 3][verdict]);

// A source tree with its taxa ranked from 0 in the order of the drawing, starting at the tip that
// it hangs from and wrapping round. Each drawn branch then has a run of ranks on one side.
class Source {
  constructor(index, { tree, taxonRow, votes }) {
    const codes = tree(index);
    const taxa = [...codes.filter((code) => code >= 0)].sort((a, b) => taxonRow[a] - taxonRow[b]);
    this.index = index;
    this.count = taxa.length;
    this.shift = taxa.indexOf(codes[0]);
    this.taxa = [...taxa.slice(this.shift), ...taxa.slice(0, this.shift)];
    this.above = new Int32Array(tips.length + 1); // how many of its taxa are above each row
    for (const taxon of taxa) this.above[taxonRow[taxon] + 1]++;
    summed(this.above);
    this.read(codes);
    this.findConflicts();
    this.slices = new Map();
    for (const at of shares.keys()) {
      const vote = votes(at).find((vote) => treeOf(vote) === index);
      if (vote !== undefined) this.slices.set(at, sliceOf(at, verdictOf(vote)));
    }
  }

  read(codes) {
    const rankOf = new Map(this.taxa.map((taxon, rank) => [taxon, rank]));
    const open = [];
    this.tips = [];
    for (const code of codes) {
      const rank = rankOf.get(code);
      const children = code < 0 ? open.splice(code) : [];
      const clade = { children, low: rank ?? Infinity, high: rank ?? -1, size: +(code >= 0) };
      for (const child of children) {
        child.parent = clade;
        clade.low = Math.min(clade.low, child.low);
        clade.high = Math.max(clade.high, child.high);
        clade.size += child.size;
      }
      if (code >= 0) this.tips[rank] = clade;
      open.push(clade);
    }
  }

  below(node) {
    return this.above[lastRow[node] + 1] - this.above[firstRow[node]];
  }

  holds(tip) {
    return this.below(tip) > 0;
  }

  // Whether the node's branch lies between two of its taxa.
  spans(node) {
    return this.below(node) > 0 && this.below(node) < this.count;
  }

  // A conflict is with a branch of the tree pruned to these taxa, which is a path of drawn ones.
  findConflicts() {
    const runs = new Map();
    for (const node of nodes) {
      const inside = this.below(node);
      if (!level[node] || inside < 2 || inside > this.count - 2) continue;
      let [low, size] = [
        (this.above[firstRow[node]] - this.shift + this.count) % this.count,
        inside,
      ];
      if (low === 0 || low + size > this.count)
        [low, size] = [(low + size) % this.count, this.count - size];
      const key = low * this.count + size;
      if (!runs.has(key)) runs.set(key, { low, high: low + size - 1, size, path: [] });
      runs.get(key).path.push(node);
    }
    this.conflicts = new Map(); // by node
    this.disputes = [];
    const highest = [...this.tips]; // by rank, the largest clade within the last run from there
    for (const run of [...runs.values()].sort((a, b) => a.size - b.size)) {
      const within = (clade) => clade.low >= run.low && clade.high <= run.high;
      while (within(highest[run.low].parent)) highest[run.low] = highest[run.low].parent;
      run.fork = highest[run.low].parent;
      const parts = highest[run.low].size === run.size ? [run] : run.fork.children.filter(within);
      if (parts.reduce((sum, part) => sum + part.size, 0) === run.size) continue;
      this.disputes.push(run);
      for (const node of run.path) this.conflicts.set(node, run);
    }
    this.disputes.sort((a, b) => fromTheTop(a.path.at(-1), b.path.at(-1)));
  }

  // Four taxa on which the trees differ: the drawn one has ab|cd, and the source tree ac|bd.
  witnesses({ low, high, size, fork }) {
    const inRun = (rank) => rank >= low && rank <= high;
    for (const clade of [fork, ...fork.children]) {
      const ranks = [];
      for (const open = [clade]; open.length;) {
        const each = open.pop();
        if (!each.children.length) ranks.push(each.low);
        for (const child of each.children) open.push(child);
      }
      const shared = new Set(ranks.filter(inRun));
      if (!shared.size || shared.size === size || shared.size === ranks.length) continue;
      let b = low;
      while (shared.has(b)) b++;
      return [ranks.find(inRun), b, ranks.find((rank) => !inRun(rank)), 0].map(
        (rank) => this.taxa[rank],
      );
    }
  }
}
