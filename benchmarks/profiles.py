"""Times the product beside whichever peers are on PATH, on a folder of profiles.

Each subfolder holds `trees.nwk` or `trees.nwk.gz`, and perhaps `true.nwk`. Every program gets one
thread, and `mlsupertree score` scores every tree. Error is the share of the true tree's splits
that the tree lacks. The output is tab-separated.
"""

import argparse
import csv
import gzip
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import PRODUCT, USAGE_COLUMNS, add_run_arguments, fastest, print_row

# task: (the product's arguments, how `score` measures it, {peer: (command, the tree it writes)})
TASKS = {
    "rf": (
        "infer",
        "",
        {
            "FastRFS": (
                "FastRFS -i in.nwk -o out --nogreedy --nomajority --nostrict --nocount",
                "out.single",
            ),
            "Clann": ("clann hs in.nwk criterion=ml nreps=1 nthreads=1 savetrees=out", "out"),
        },
    ),
    "mrp": (
        "infer --criterion mrp",
        "--criterion mrp",
        {"MPBoot": ("mpboot -s in.phy -pre out", "out.treefile")},
    ),
    "mrl": (
        "infer --criterion mrl",
        "--criterion mrl",
        {
            "IQ-TREE": ("iqtree2 -s in.phy -st BIN -m JC2 -nt 1 -seed 1 -pre out", "out.treefile"),
            "RAxML": ("raxmlHPC-SSE3 -s in.phy -m BINCAT -V -p 1 -n out", "RAxML_bestTree.out"),
        },
    ),
    "quartets": (
        "species-tree --weighting none",
        "--metric quartet",
        {
            "ASTRAL-IV": ("astral4 -t 1 -u 0 -i in.nwk -o out", "out"),
            "TREE-QMC": ("tree-qmc -i in.nwk -o out", "out"),
        },
    ),
    "weighted": (
        "species-tree",
        "--metric quartet",
        {"wASTRAL": ("wastral -t 1 -u 0 -i in.nwk -o out", "out")},
    ),
    "families": (
        "species-tree --multi-copy",
        "--metric quartet --multi-copy --copies paralogs",
        {"ASTRAL-Pro3": ("astral-pro3 -t 1 -u 0 -i in.nwk -o out", "out")},
    ),
}


def product(arguments, folder):
    """Runs the product untimed, and says whether it succeeded."""
    run = subprocess.run([*PRODUCT, *arguments], cwd=folder, capture_output=True, check=False)
    return run.returncode == 0


def judge(tree, scoring, true_tree, folder):
    """The tree's score and error, as text."""
    given = ["--tree", tree, "-o", "scored.nwk", "--support", "none", "--dates", "no"]
    if not product(["score", "in.nwk", *given, *scoring.split(), "--summary", "s.json"], folder):
        return ["", ""]
    score = json.loads((folder / "s.json").read_text())["score"]
    error = ""
    if true_tree.exists() and product(["score", true_tree, *given, "--sources", "s.tsv"], folder):
        with open(folder / "s.tsv") as table:
            (row,) = csv.DictReader(table, delimiter="\t")
        error = f"{float(row['contradicted_share']):.4f}"
    return [f"{score:.15g}", error]


def run_task(profile, task, arguments):
    ours, scoring, peers = TASKS[task]
    (trees,) = profile.glob("trees.nwk*")
    programs = {
        "mlsupertree": ([*PRODUCT, *ours.split(), "in.nwk", "--threads", "1", "-o", "out"], "out")
    }
    for name, (command, tree) in peers.items():
        if not arguments.no_peers and shutil.which(command.split()[0]):
            programs[name] = (command.split(), tree)
    for name, (command, tree) in programs.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            opener = gzip.open if trees.suffix == ".gz" else open
            with opener(trees, "rb") as source, open(folder / "in.nwk", "wb") as copy:
                shutil.copyfileobj(source, copy)
            if "in.phy" in command:
                product(["mrp-matrix", "in.nwk", "--format", "phylip", "-o", "in.phy"], folder)
            usage = fastest(command, folder, arguments.timeout, arguments.repeats)
            quality = judge(tree, scoring, profile / "true.nwk", folder)
        print_row([profile.name, task, name, *quality, *usage.cells(), usage.failure])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="profiles to run (default: all)")
    parser.add_argument("--task", choices=TASKS, action="append", help="default: rf")
    parser.add_argument("--no-peers", action="store_true")
    add_run_arguments(parser)
    arguments = parser.parse_intermixed_args()
    profiles = sorted({path.parent for path in arguments.folder.resolve().glob("*/trees.nwk*")})
    if unknown := set(arguments.names) - {profile.name for profile in profiles}:
        parser.error(f"no such profile: {', '.join(sorted(unknown))}")
    print_row(["profile", "task", "program", "score", "error", *USAGE_COLUMNS, "note"])
    for profile in profiles:
        if profile.name in arguments.names or not arguments.names:
            for task in arguments.task or ["rf"]:
                run_task(profile, task, arguments)


if __name__ == "__main__":
    main()
