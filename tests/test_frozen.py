"""What a seed gives under every criterion, and the best known scores of harder profiles.

After a change that is meant to alter a search, `python tests/test_frozen.py` records the results
again. Name another command after it to record that one's. Labels and lengths are not compared.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import naive

DATA = Path(__file__).parents[1] / "test-data" / "frozen"
RECORD = DATA / "results.json"
TREE_OUTPUTS = {"--replicates", "--tied-trees", "--consensus"}

CASES = [
    f"{command} {variant}".strip()
    for commands, variants in [
        (
            [
                "infer studies.nwk",
                "infer studies.nwk --criterion mrp",
                "infer studies.nwk --metric quartet",
                "species-tree genes.nwk --weighting none",
            ],
            [
                "",
                "--seed 2 --runs 3 --weights weights.txt",
                "--bootstrap 3 --replicates",
                "--max-ties 4 --tied-trees --consensus",
                "--rooted --bootstrap 2 --replicates",
            ],
        ),
        (["infer studies.nwk", "infer tiny.nwk"], ["--metric triplet --rooted", "--rooted"]),
        (["infer tiny.nwk"], ["--tied-trees --consensus", "--metric quartet --tied-trees"]),
        (["species-tree genes.nwk --weighting"], ["support", "length", "hybrid"]),
        (
            [
                "infer small.nwk --exact-likelihood",
                "infer small.nwk --criterion mrl",
                "infer small.nwk --metric nni",
                "infer small.nwk --metric spr",
                "infer small.nwk --metric tbr",
            ],
            [
                "--effort 0.2 --runs 2 --max-ties 3 --tied-trees",
                "--effort 0.2 --rooted --bootstrap 2 --replicates",
            ],
        ),
    ]
    for command in commands
    for variant in variants
]
CASES.remove("infer studies.nwk --metric quartet --rooted --bootstrap 2 --replicates")

# The best score of two searches at --effort 20, which is not proven to be the optimum, and how far
# from it the median of three default searches may end.
BEST_KNOWN = {
    "infer ils.nwk": (2292, 0),
    "infer clades.nwk": (1062, 0),
    "infer sparse.nwk": (1000, 6),
    "infer ils.nwk --criterion mrp": (4875, 10),
    "infer sparse.nwk --criterion mrp": (1625, 8),
    "species-tree ils.nwk --weighting none": (4_438_965, 0),
}


def arguments(case):
    """A case's files are in `DATA`, and each further output is named after its option."""
    for word in case.split():
        yield str(DATA / word) if (DATA / word).is_file() else word
        if word in TREE_OUTPUTS:
            yield word[2:]
    yield from ["--output", "tree", "--summary", "summary", "--threads", "1", "--quiet"]


def outcome(case, folder):
    """The score and the topologies that a run has left in a folder."""
    as_read = naive.rooted if "--rooted" in case else naive.nested
    result = {"score": json.loads((folder / "summary").read_text())["score"]}
    for name in ["tree", *(word[2:] for word in case.split() if word in TREE_OUTPUTS)]:
        trees = map(as_read, (folder / name).read_text().splitlines())
        result[name] = [naive.text(naive.canonical(tree)) for tree in trees]
    return result


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_what_it_gave(run, case):
    assert run(*arguments(case)).exit_code == 0
    expected = json.loads(RECORD.read_text())[case]
    expected["score"] = pytest.approx(expected["score"], rel=1e-7)
    assert outcome(case, Path()) == expected


@pytest.mark.parametrize("case", BEST_KNOWN)
def test_the_default_search_nears_the_best_known_score_and_a_weak_one_does_not(run, case):
    best, allowance = BEST_KNOWN[case]

    def shortfall(*options):
        scores = []
        for seed in 1, 2, 3:
            run(*arguments(case), "--seed", seed, *options)
            scores.append(outcome(case, Path())["score"])
        return abs(sorted(scores)[1] - best)

    assert shortfall() <= allowance < shortfall("--effort", 0)


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_constraint_that_contradicts_the_source_trees_does_not_trap_the_search(run, seed):
    files = "constrained.nwk --weights constrained.weights --constraint constrained.constraint"
    run(*arguments(f"infer {files} --metric triplet --seed {seed}"))
    assert outcome("", Path())["score"] >= 1508.75


def record(command):
    results = {}
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([*command, *arguments(case)], cwd=folder, check=True)
            results[case] = outcome(case, Path(folder))
    RECORD.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    record(sys.argv[1:] or [sys.executable, "-m", "mlsupertree"])
