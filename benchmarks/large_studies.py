"""`large_studies.py TAXA STUDIES FOLDER [SEED]` writes `trees.nwk` and `true.nwk` there.

The true tree is a Yule tree. One scaffold samples a fifth of it, and a tenth of the studies sample
80 taxa from all over it. Each of the rest samples a clade and two outgroups. All err as those of
`studies.py` do.
"""

import sys
from pathlib import Path

import numpy as np
from studies import Design, Node, estimate


def restricted(gaps: np.ndarray, tips: np.ndarray, names: np.ndarray) -> Node:
    """The tree on some of a row of tips, where `gaps` are the ages at which neighbours meet."""
    ages = np.maximum.reduceat(gaps[: tips[-1]], tips[:-1])
    waiting: list[Node] = []
    for tip, age in zip(tips, [*ages, np.inf], strict=True):
        node = Node(f"t{names[tip]}", 0)
        while waiting and waiting[-1].age < age:
            waiting[-1].children.append(node)
            node = waiting.pop()
            for child in node.children:
                child.length = node.age - child.age
        waiting.append(Node("0", age, [node]))
    return node


def clades(tree: Node, first: int, found: list[range]) -> int:
    """Lists the runs of tips that a study may take, and returns the end of this tree's."""
    end = first + (not tree.children)
    for child in tree.children:
        end = clades(child, end, found)
    if 12 <= end - first <= 250:
        found.append(range(first, end))
    return end


def simulate(num_taxa: int, num_studies: int, seed: int) -> tuple[str, str]:
    rng = np.random.RandomState(seed)
    gaps, names = rng.exponential(0.2, num_taxa - 1), rng.permutation(num_taxa)
    truth, runs = restricted(gaps, np.arange(num_taxa), names), []
    clades(truth, 0, runs)
    samples = [rng.choice(num_taxa, num_taxa // 5, replace=False)]
    samples += [rng.randint(num_taxa, size=80) for _ in range(num_studies // 10)]
    for index in rng.randint(len(runs), size=num_studies - len(samples)):
        kept = rng.choice(runs[index], round(0.75 * len(runs[index])), replace=False)
        samples.append(np.append(kept, rng.randint(num_taxa, size=2)))
    # So that every taxon is in some tree, the last study of its clade, or the scaffold, takes it.
    last_study = np.zeros(num_taxa, int)
    for index in range(1 + num_studies // 10, num_studies):
        last_study[samples[index][:-2].min() : samples[index][:-2].max() + 1] = index
    for tip in np.setdiff1d(np.arange(num_taxa), np.concatenate(samples)):
        samples[last_study[tip]] = np.append(samples[last_study[tip]], tip)
    lines = []
    for sample in samples:
        tree = restricted(gaps, np.unique(sample), names)
        estimate(tree, Design(), seed, rng)
        lines.append(tree.text(True) + ";\n")
    return truth.text(True) + ";\n", "".join(lines)


if __name__ == "__main__":
    taxa, studies, folder, seed = [*sys.argv[1:], "1"][:4]
    Path(folder).mkdir(parents=True, exist_ok=True)
    texts = simulate(int(taxa), int(studies), int(seed))
    for name, text in zip(("true.nwk", "trees.nwk"), texts, strict=True):
        Path(folder, name).write_text(text)
