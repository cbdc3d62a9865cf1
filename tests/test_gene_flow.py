"""Tests for gene flow: the statistic, its error rate, the events, and what a run says of them."""

import itertools
import math
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import binom

import naive
import strategies
from mlsupertree import Newick, OptionError, infer, score, simulate, species_tree
from mlsupertree.methods.quartets.flow.events import Scan
from mlsupertree.methods.quartets.flow.findings import _taxa
from mlsupertree.methods.quartets.flow.symmetry import DOUBTING, Symmetry, deviates, p_values
from mlsupertree.methods.quartets.objective import Quartets

EXAMPLE = Path(__file__).parents[1] / "examples" / "hybrid.nwk"
TREE = "((((a,b),(c,d)),(e,f)),((g,h),(i,j)),(k,l));"
C_WITH_G = "((((a,b),d),(e,f)),(((c,g),h),(i,j)),(k,l));"
AB_WITH_K = "(((c,d),(e,f)),((g,h),(i,j)),((k,(a,b)),l));"
ORDERS = "abcd", "acbd", "adbc"


def genes(*counts):
    return Newick("\n".join(tree for tree, count in counts for _ in range(count)))


def events(trees, **options):
    table = species_tree(trees, find_gene_flow=True, **options).gene_flow
    return [(row["taxa_1"], row["taxa_2"], row["direction"]) for row in table]


def test_the_deviate_is_the_root_of_the_likelihood_ratio():
    votes = np.random.default_rng(1).uniform(-0.6, 1, (20, 60)) * np.repeat([[1], [-1]], 10, 0)
    for row, z in zip(votes, deviates(votes), strict=True):
        gains = row * np.sign(row.sum())
        best = minimize_scalar(
            lambda t, gains=gains: -np.log1p(t * gains).sum() - DOUBTING * math.log1p(-t),
            bounds=(0, 1),
        )
        if abs(z) > 2:
            assert z == pytest.approx(np.sign(row.sum()) * math.sqrt(-2 * best.fun), abs=0.01)


@pytest.mark.parametrize(("more", "fewer"), [(16, 0), (13, 2), (80, 21), (131, 78)])
def test_whole_votes_give_about_the_sign_test(more, fewer):
    mid_p = binom.cdf([fewer - 1, fewer], more + fewer, 0.5).sum()
    (p,) = p_values(deviates(np.array([[1.0] * more + [-1.0] * fewer])))
    assert 0.7 < p / mid_p < 2


def test_many_small_votes_do_not_outweigh_the_chance_of_a_whole_one():
    assert p_values(deviates(np.full((1, 40), 0.05)))[0] > 0.05


@pytest.mark.parametrize("seed", range(4))
def test_every_path_is_tested_once_on_the_quartets_of_its_ends(seed):
    rng, taxa = random.Random(seed), strategies.names(9)
    truth = strategies.random_tree(rng, taxa)
    sources = strategies.random_sources(rng, taxa, 12, missing=0.15, truth=truth, moves=2)
    profile = naive.to_profile(sources, taxa=taxa)
    tree = naive.to_tree(truth, profile.taxa)
    scan = Scan(Symmetry(Quartets(profile), tree))
    assert len(scan.row) == len(scan.z) == math.comb(len(taxa) - 2, 2)
    assert np.sum(1 / scan.penalty) == pytest.approx(1)
    subtrees = scan._subtrees(scan.ends)
    for four, found in zip(subtrees, scan.symmetry.of(subtrees).frequencies, strict=True):
        shares = np.zeros(3)
        for source in sources:
            held = [set(_taxa(tree, each)) & naive.leaves(source) for each in four]
            for a, *others in itertools.product(*held):
                kept = naive.splits(naive.restrict(source, frozenset([a, *others])))
                for j, other in enumerate(others):
                    paired = any(frozenset([a, other]) in split for split in kept)
                    shares[j] += paired / math.prod(map(len, held))
        assert found == pytest.approx(shares / shares.sum(), abs=1e-8)


@pytest.mark.parametrize("families", [False, True])
def test_lineage_sorting_with_error_and_gaps_keeps_the_error_rate(families):
    model = {"duplication": 0.15, "loss": 0.1} if families else {"beta": 2.0}
    options = {"multi_copy": True, "copies": "paralogs"} if families else {}
    p, found = [], 0
    for seed in range(12):
        drawn = simulate(taxa=14, count=100, missing=0.2, seed=seed, **model).trees
        result = species_tree(Newick(drawn.newick), find_gene_flow=True, effort=0.1, **options)
        p += list(result.branches["rivals_p"])
        found += len(result.gene_flow)
    assert found <= 1
    assert np.mean(np.array(p) < 0.05) < 0.09
    assert np.mean(np.array(p) < 0.5) > 0.25


@pytest.mark.parametrize("options", [{}, {"rooted": True}, {"threads": 3}, {"outgroup": ["l"]}])
def test_a_distant_event_is_one_row_with_its_direction_and_share(options):
    result = species_tree(genes((TREE, 75), (C_WITH_G, 25)), find_gene_flow=True, **options)
    (row,) = result.gene_flow
    assert (row["taxa_1"], row["taxa_2"], row["direction"]) == ("c", "g", "2_into_1")
    assert (row["neighbour_1"], row["neighbour_2"], row["or_neighbours"]) == ("d", "h", "no")
    assert (row["share"], row["genes"], row["branches_between"]) == (0.25, 100, 5)
    assert row["p_value"] < row["q_value"] < 1e-4
    assert any(line.startswith("f1: from g into c, about 25%") for line in result.notes.remarks)
    assert any("contamination" in line for line in result.notes.remarks)
    assert "@allman2022" in result.methods["gene flow"]
    assert list(pickle.loads(pickle.dumps(result)).gene_flow["taxa_1"]) == ["c"]


def test_two_events_that_share_branches_are_two_rows():
    found = events(genes((TREE, 120), (C_WITH_G, 45), (AB_WITH_K, 35)))
    assert sorted(found) == [("a,b", "k", "2_into_1"), ("c", "g", "2_into_1")]


def test_a_large_tree_is_searched_along_the_signal():
    def ladder(names):
        return "(" * (len(names) - 1) + names[0] + "".join(f",{name})" for name in names[1:]) + ";"

    names = [f"t{i:02}" for i in range(70)]
    moved = [*names[:10], *names[11:60], "(t60,t10)", *names[61:]]
    result = species_tree(genes((ladder(names), 60), (ladder(moved), 20)), find_gene_flow=True)
    assert [(row["taxa_1"], row["taxa_2"]) for row in result.gene_flow] == [("t10", "t60")]
    assert result.summary["gene_flow"]["tests"] < math.comb(68, 2)


@pytest.mark.parametrize(("outgroup", "pair"), [("d", "ac"), ("a", "bd")])
def test_on_one_branch_the_pair_without_the_root_is_named(outgroup, pair):
    trees = genes(("((a,b),c,d);", 60), ("((a,c),b,d);", 35), ("((a,d),b,c);", 5))
    (row,) = species_tree(trees, find_gene_flow=True, outgroup=[outgroup]).gene_flow
    assert {row["taxa_1"], row["taxa_2"]} == set(pair)
    assert (row["direction"], row["or_neighbours"]) == ("unknown", "yes")
    assert row["share"] == pytest.approx(30 / 85, abs=1e-4)


def test_long_branches_that_attract_are_pointed_out():
    shape = "(({}:{},{}:{}):0.02,{}:{},{}:{});"

    def remarks(long):
        length = dict(zip("abcd", (long, 0.05, long, 0.05), strict=True))
        trees = [shape.format(*(x for t in order for x in (t, length[t]))) for order in ORDERS]
        result = species_tree(genes(*zip(trees, (60, 35, 5), strict=True)), find_gene_flow=True)
        return " ".join(result.notes.remarks)

    assert "In f1, one pair of lineages" in remarks(0.4)
    assert "one pair of lineages" not in remarks(0.05)


def test_a_wrong_branch_is_no_gene_flow():
    trees = genes(("((a,b),c,d);", 80), ("((a,c),b,d);", 10), ("((a,d),b,c);", 10))
    assert not score(trees, Newick("((a,c),b,d);"), metric="quartet", find_gene_flow=True).gene_flow


def test_a_sample_has_one_vote(tmp_path):
    for number, tree in enumerate([TREE] * 6 + [C_WITH_G] * 2):
        (tmp_path / f"gene{number}.nwk").write_text(f"{tree}\n" * 20)
    assert events(tmp_path, one_vote_per="tree")
    assert not events(tmp_path, one_vote_per="file")


def test_the_scale_of_the_weights_is_of_no_account():
    trees = genes((TREE, 30), (C_WITH_G, 20))
    one, other = (species_tree(trees, find_gene_flow=True, weights=[w] * 50) for w in (1, 1e4))
    assert one.gene_flow["p_value"] == pytest.approx(other.gene_flow["p_value"])


@pytest.mark.parametrize("tree", ["(a,b,c,d,e,f,g,h,i,j,k,l);", TREE.replace("(e,f)", "e,f")])
def test_polytomies_are_not_tested(tree):
    result = score(genes((TREE, 20)), Newick(tree), metric="quartet", find_gene_flow=True)
    assert not result.gene_flow
    assert (np.isnan(result.branches["rivals_p"]) == np.isnan(result.branches["q1"])).all()


def test_the_command_writes_the_table_and_marks_the_plots(run):
    files = "--gene-flow", "flow.tsv", "--plot", "tree.svg", "--report", "report.html"
    assert "f1: from Eskil_major into Belmix_minor" in run("species-tree", EXAMPLE, *files).stderr
    _, row = Path("flow.tsv").read_text().splitlines()
    assert row.startswith("f1\tBelmix_minor\tEskil_major\t0.3")
    assert ">f1<" in Path("tree.svg").read_text()
    assert "Allman et al. 2022" in Path("report.html").read_text()


def test_no_finding_is_a_table_without_rows(run):
    result = run("species-tree", "-", "--gene-flow", "flow.tsv", stdin=TREE)
    assert "No sign of gene flow was found in 45 tests" in result.stderr
    assert len(Path("flow.tsv").read_text().splitlines()) == 1


def test_other_criteria_are_told_to_use_quartets():
    with pytest.raises(OptionError, match="`metric` quartet"):
        infer(Newick(TREE), find_gene_flow=True)


def test_a_run_that_does_not_ask_loads_none_of_it():
    code = (
        f"import mlsupertree, sys; mlsupertree.species_tree({str(EXAMPLE)!r}); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "quartets.counts" in loaded
    assert not any(name in loaded for name in ("quartets.flow", "clade_votes", "reading.clades"))
