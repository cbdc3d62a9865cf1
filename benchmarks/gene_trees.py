"""The accuracy of `gene-trees` on alignments that Pyvolve simulates. The output is tab-separated.

`missed` is the share of the true splits that are not found; `false` is the share of the splits
found that are not true. IQ-TREE runs too, under the true model, if it is on PATH.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pyvolve
from harness import print_row

import mlsupertree

NUM_TAXA = 30
GAMMA = {"alpha": 1, "num_categories": 4}
HKY = {"kappa": 4, "state_freqs": [0.3, 0.2, 0.2, 0.3]}
DISTANCES = ["logdet-nj", "logdet-quartets"]
# data: (sites, Pyvolve's model, IQ-TREE's, methods)
DATA = {
    "protein": (200, ("LG",), "LG+G", DISTANCES),
    "dna": (500, ("nucleotide", HKY), "HKY+G", [*DISTANCES, "parsimony", "cfn-ml"]),
}


def simulate(seed, mean_length, sites, model):
    """Random joins with exponential branch lengths, and sequences evolved on that tree."""
    rng = random.Random(seed)
    parts = [f"t{taxon}" for taxon in range(NUM_TAXA)]
    while len(parts) > 1:
        pair = [parts.pop(rng.randrange(len(parts))) for _ in range(2)]
        parts.append(f"({','.join(f'{p}:{rng.expovariate(1 / mean_length):.8f}' for p in pair)})")
    tree = parts[0] + ";"
    partition = pyvolve.Partition(models=pyvolve.Model(*model, **GAMMA), size=sites)
    evolver = pyvolve.Evolver(partitions=partition, tree=pyvolve.read_tree(tree=tree))
    evolver(seqfile=None, ratefile=None, infofile=None, seed=seed)
    return tree, evolver.get_sequences()


def iqtree(rows, model):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text("".join(f">{name}\n{row}\n" for name, row in rows.items()))
        command = f"iqtree2 -s in -m {model} -fast -nt 1 -seed 1 -czb -quiet"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        return Path(folder, "in.treefile").read_text()


def errors(truths, estimates):
    found = wrong = 0
    for truth, estimate in zip(truths, estimates, strict=True):
        sources = mlsupertree.score(mlsupertree.Newick(estimate), mlsupertree.Newick(truth)).sources
        found += sources["splits"][0]
        wrong += sources["contradicted"][0]
    missed = 1 - (found - wrong) / (len(truths) * (NUM_TAXA - 3))
    return [f"{missed:.3f}", f"{wrong / found:.3f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=20, help="alignments for each row")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    print_row(["data", "mean_branch", "method", "missed", "false"])
    for data, (sites, model, true_model, methods) in DATA.items():
        for length in 0.02, 0.06, 0.2:
            simulated = [simulate(n + 1, length, sites, model) for n in range(arguments.genes)]
            truths, genes = zip(*simulated, strict=True)
            for method in methods:
                trees = mlsupertree.gene_trees(genes, method=method).newick.split()
                print_row([data, length, method, *errors(truths, trees)])
            if shutil.which("iqtree2") and not arguments.no_peers:
                trees = [iqtree(rows, true_model) for rows in genes]
                print_row([data, length, "IQ-TREE -fast", *errors(truths, trees)])


if __name__ == "__main__":
    main()
