"""Seeded inputs on 200, 10,000 and 100,000 taxa: `sized_inputs.py KIND-SIZE.EXT` writes one here.

All those of one size belong to one clock-like tree, that of `generate.model`.
"""

import random
import re
import sys
from itertools import accumulate
from pathlib import Path

import generate

SIZES = {"200": 200, "10k": 10_000, "100k": 100_000}
NUM_GENES = {200: 500, 10_000: 50, 100_000: 10}
# Neighbours that meet above these heights are in different groups, of about 1,100, 90 and 7 taxa.
RANKS = {"order": 7, "family": 4.5, "genus": 2}
YEARS = 10  # in a unit of height


def with_noise(text, rng):
    """No longer clock-like, and with support that grows with a branch's length."""

    def branch(match):
        length = float(match[2]) * rng.lognormvariate(0, 0.3)
        support = f"){100 - round(80 * 0.5 ** (length / 0.1))}" if match[1] else ""
        return f"{support}:{length / 100:.5g}"

    return re.sub(r"(\))?:([^,)]+)", branch, text)


def clock_trees(size):
    """A study of 60 neighbours in 100 for every ten taxa, and a tenth as many of 100 from all."""
    yield from generate.samples(size, size // 10, 60, window=100)
    yield from generate.samples(size, size // 100, 100)


def studies(size):
    rng = random.Random(1)
    return (with_noise(text, rng) for text in clock_trees(size))


def dated(size):
    """Half are in years, and half in substitutions."""
    rng, gaps = random.Random(1), [YEARS * gap for gap in generate.model(size)]
    for index, text in enumerate(clock_trees(size)):
        tips = [*map(int, re.findall(r"t(\d+)", text))]
        yield with_noise(text, rng) if index % 2 else generate.newick(gaps, tips, rng, 0.1)


def genes(size, **events):
    import mlsupertree

    tree, rng = mlsupertree.Newick(*generate.whole(size)), random.Random(1)
    drawn = mlsupertree.simulate(tree=tree, count=NUM_GENES[size], missing=0.2, scale=2, **events)
    return (with_noise(line, rng) for line in drawn.text.splitlines(keepends=True))


def published(size):
    """The true tree without one taxon in 50."""
    yield generate.newick(generate.model(size), [tip for tip in range(size) if tip % 50 != 7])


def groups(size, rank):
    """Each taxon's group."""
    numbers = accumulate((gap > RANKS[rank] for gap in generate.model(size)), initial=0)
    return [f"{rank.title()}{number}" for number in numbers]


def taxonomy(size):
    """One taxon in 50 is in a wrong genus, and every other taxon has a sister that no tree has."""
    rng, rows = random.Random(1), list(zip(*(groups(size, rank) for rank in RANKS), strict=True))
    yield "Feature ID\tTaxon\n"
    for tip in range(size):
        row = rows[max(tip - rng.randrange(30), 0) if rng.random() < 0.02 else tip]
        lineage = "; ".join(f"{rank[0]}__{name}" for rank, name in zip(RANKS, row, strict=True))
        yield from (f"{letter}{tip}\t{lineage}\n" for letter in "tu"[: 1 + tip % 2])


def calibrations(size):
    """Bounds on the oldest fork in each of 18 stretches of the tips."""
    gaps, step = generate.model(size), size // 20
    yield "id\ttaxon_1\ttaxon_2\tmin\tmax\n"
    for first in range(step, size - step, step):
        age = YEARS * max(gaps[first : first + step - 5])
        yield f"c{first}\tt{first}\tt{first + step - 5}\t{0.8 * age:.3f}\t{1.3 * age:.3f}\n"


def clades(size):
    """The first 20 genera."""
    genus = groups(size, "genus")
    named = list(dict.fromkeys(genus[5:]))[1:21]
    yield "id\tclade\n"
    yield from (f"t{tip}\t{name}\n" for tip, name in enumerate(genus) if name in named)


def star(size):
    """One tree with one split."""
    yield f"((t0,t1),{','.join(f't{tip}' for tip in range(2, size))});\n"


KINDS = {
    "true.nwk": generate.whole,
    "studies.nwk": studies,
    "dated.nwk": dated,
    "genes.nwk": genes,
    "families.nwk": lambda size: genes(size, duplication=0.02, loss=0.02),
    "published.nwk": published,
    "taxonomy.tsv": taxonomy,
    "calibrations.tsv": calibrations,
    "clades.tsv": clades,
}
INPUTS = {
    kind.replace(".", f"-{word}."): (make, size)
    for kind, make in KINDS.items()
    for word, size in SIZES.items()
} | {
    "star.nwk": (star, 10_000),
    "star-1000.nwk": (star, 1000),
    "million.nwk": (lambda count: generate.samples(50, count, 5), 1_000_000),
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        make, size = INPUTS[name]
        Path(name).write_text("".join(make(size)))
