"""Seeded inputs for the feature benchmarks: `generate.py NAME` writes that file here.

A model tree is a row of tips with a height in each gap between neighbours, so that restricting it
to a sample of tips takes the greatest height between each pair.
"""

import random
import re
import sys
from itertools import pairwise
from pathlib import Path

from xopen import xopen


def model(num_taxa, shape="yule"):
    """The gap heights of a clock-like tree."""
    rng = random.Random(num_taxa)
    if shape == "ladder":
        return [(gap + 1) / num_taxa for gap in range(num_taxa - 1)]
    if shape == "balanced":
        return [(gap & -gap).bit_length() for gap in range(1, num_taxa)]
    return [rng.expovariate(1) for _ in range(num_taxa - 1)]


def newick(gaps, tips, rng=None, noise=0.0, step=0.0):
    """The model on some tips. `noise` shakes the heights; rounding to a `step` makes polytomies."""
    heights = [max(gaps[left:right]) for left, right in pairwise(tips)]
    rate = rng.lognormvariate(0, 0.5) if rng else 1
    if noise:
        heights = [height * rng.lognormvariate(0, noise) for height in heights]
    if step:
        heights = [(height // step + 1) * step for height in heights]
    opens, pieces, stack = [0] * len(tips), [], []  # The stack holds (height, first tip).
    for index, following in enumerate([*heights, float("inf")]):
        text, top, first = f"t{tips[index]}", 0, index
        while stack and stack[-1][0] < following:
            height, first = stack.pop()
            text += f":{rate * (height - top):.8g})"
            top = height
        if index < len(heights):
            text += f":{rate * (following - top):.8g},"
            if not stack or stack[-1][0] > following:
                stack.append((following, first))
                opens[first] += 1
        pieces.append(text)
    return "".join("(" * count + text for count, text in zip(opens, pieces, strict=True)) + ";\n"


def whole(num_taxa, shape="yule", step=0.0):
    yield newick(model(num_taxa, shape), range(num_taxa), step=step)


def samples(num_taxa, num_trees, size, *, shape="yule", window=None, noise=0.2, step=0.0):
    """Trees of `size` tips, each drawn from a run of `window` neighbours, or from all."""
    rng, gaps, window = random.Random(1), model(num_taxa, shape), window or num_taxa
    for index in range(num_trees):
        first = index * (num_taxa - window) // max(num_trees - 1, 1)
        tips = sorted(rng.sample(range(first, first + window), size))
        yield newick(gaps, tips, rng, noise, step)


def random_trees(num_taxa, num_trees):
    """Trees with nothing in common."""
    rng = random.Random(1)
    for _ in range(num_trees):
        text = newick([rng.random() for _ in range(num_taxa)], range(num_taxa))
        yield re.sub(r"t\d+", "t{}", text).format(*rng.sample(range(num_taxa), num_taxa))


def alignments(count, num_taxa, num_sites, letters="ACGT"):
    """PHYLIP alignments. A random lineage splits, and each half redraws 5% of its sites."""
    rng = random.Random(1)
    for _ in range(count):
        rows = [rng.choices(letters, k=num_sites)]
        while len(rows) < num_taxa:
            row = rows.pop(rng.randrange(len(rows)))
            rows += [row, row.copy()]
            for half in rows[-2:]:
                for site in rng.sample(range(num_sites), num_sites // 20):
                    half[site] = rng.choice(letters)
        yield f"{num_taxa} {num_sites}\n"
        yield from (f"t{taxon} {''.join(row)}\n" for taxon, row in enumerate(rows))


def shuffled(trees):
    """The same shapes, each with its names in a random order."""
    rng = random.Random(1)
    for text in trees:
        names = re.findall(r"t\d+", text)
        yield re.sub(r"t\d+", "{}", text).format(*rng.sample(names, len(names)))


def genes(num_trees=500):
    return samples(200, num_trees, 180)


def individuals():
    """Gene trees whose 200,000 tips all have names of their own."""
    for index, text in enumerate(samples(200, 1000, 200)):
        yield re.sub(r"t\d+", rf"\g<0>_{index}", text)


def individual_rows(pattern):
    yield from (pattern.format(f"t{t}_{i}", f"t{t}") for i in range(1000) for t in range(200))


def nexus(trees, num_taxa):
    yield "#NEXUS\nbegin trees;\ntranslate\n"
    yield ",\n".join(f"{taxon + 1} t{taxon}" for taxon in range(num_taxa)) + ";\n"
    for index, text in enumerate(trees):
        numbered = re.sub(r"t(\d+)", lambda tip: f"{int(tip[1]) + 1}[&rate=1.0]", text)
        yield f"tree gene{index} = [&U] {numbered}"
    yield "end;\n"


def tnt(trees):
    texts = (re.sub(r":[^,)]+", "", text).replace(",", " ").rstrip(";\n") for text in trees)
    yield "tread 'trees'\n" + "*\n".join(texts) + ";\nproc-;\n"


def phyloxml(trees):
    yield '<phyloxml xmlns="http://www.phyloxml.org">\n'
    for text in trees:
        text = re.sub(r"t\d+", r"(<name>\g<0></name>)", text.rstrip(";\n").replace(",", ""))
        text = re.sub(r"\):([^()]+)", r"<branch_length>\1</branch_length>)", text)
        text = text.replace("(", "<clade>").replace(")", "</clade>")
        yield f'<phylogeny rooted="false">{text}</phylogeny>\n'
    yield "</phyloxml>\n"


def nexml(trees):
    import dendropy

    yield dendropy.TreeList.get(data="".join(trees), schema="newick").as_string("nexml")


def write(name):
    """A name that ends in a slash is a folder, with each piece in a file of its own."""
    if name.endswith("/"):
        Path(name).mkdir(exist_ok=True)
        for index, piece in enumerate(INPUTS[name]()):
            Path(name, f"gene{index}.txt").write_text(piece)
    else:
        with xopen(
            name, "w", compresslevel=1, encoding="utf-16" if "utf16" in name else "utf-8"
        ) as stream:
            stream.writelines(INPUTS[name]())


def manifest(folder):
    if not Path(folder).exists():
        write(folder)
    yield from (f"{path.stem}\t{path}\n" for path in sorted(Path(folder).iterdir()))


def fasta(phylip):
    """One piece for each alignment."""
    for block in re.split(r"(?m)^\d+ \d+\n", "".join(phylip))[1:]:
        yield re.sub(r"(?m)^(\S+) ", r">\1\n", block)


INPUTS = {
    "alignments/": lambda: fasta(alignments(1000, 50, 600)),
    "gene.phy": lambda: alignments(1, 200, 1000),
    "genes.phy": lambda: alignments(1000, 50, 600),
    "wide.phy": lambda: alignments(1, 5000, 1000),
    "protein.phy": lambda: alignments(100, 100, 300, "ACDEFGHIKLMNPQRSTVWY"),
    "small.nwk": lambda: samples(30, 50, 20),
    "genes.nwk": genes,
    "genes-x10.nwk": lambda: genes(5000),
    **{f"genes.nwk.{suffix}": genes for suffix in ("gz", "bz2", "xz")},
    "genes-utf16.nwk": genes,
    "genes.nex": lambda: nexus(genes(), 200),
    "genes.tnt": lambda: tnt(genes()),
    "genes.phyloxml": lambda: phyloxml(genes()),
    "genes.nexml": lambda: nexml(genes()),
    "genes-supported.nwk": lambda: (text.replace("):", ")87:") for text in genes()),
    "genes-rivals.nwk": lambda: samples(200, 20, 200, noise=0.05),
    "genes/": lambda: genes(5000),
    "genes-manifest.tsv": lambda: manifest("genes/"),
    "individuals.nwk": individuals,
    "individuals-map.tsv": lambda: individual_rows("{}\t{}\n"),
    "individuals-rename.txt": lambda: individual_rows("{} = {}\n"),
    "genes-true.nwk": lambda: whole(200),
    "genes-backbone.nwk": lambda: whole(200, step=2),
    "genes-weights.txt": lambda: (f"{1 + index % 7 / 3}\n" for index in range(500)),
    "polytomies.nwk": lambda: samples(200, 500, 180, step=1),
    "random.nwk": lambda: random_trees(100, 100),
    "sparse.nwk": lambda: samples(1000, 200, 30, window=80),
    "sparse-x10.nwk": lambda: samples(1000, 2000, 30, window=80),
    "many.nwk": lambda: samples(50, 100_000, 8),
    "many.nex": lambda: nexus(samples(50, 100_000, 8), 50),
    "many-weights.csv": lambda: (f"gene{i},{1 + i % 7 / 4}\n" for i in range(100_000)),
    "many-true.nwk": lambda: whole(50),
    "wide.nwk": lambda: samples(10_000, 1000, 100, window=200),
    "wide-true.nwk": lambda: whole(10_000),
    "ladders.nwk": lambda: samples(20_000, 5, 15_000, shape="ladder", noise=0),
    "ladder.nwk": lambda: whole(20_000, "ladder"),
    "ladder-shuffled.nwk": lambda: shuffled(whole(20_000, "ladder")),
    "balanced.nwk": lambda: samples(4096, 10, 3000, shape="balanced", noise=0.1),
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        write(name)
