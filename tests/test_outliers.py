"""Outlying tips: what is found, how often wrongly, and what pruning them changes."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mlsupertree
from mlsupertree import Newick, check, infer, simulate, species_tree
from mlsupertree.diagnostics._neighbours import neighbour_means
from mlsupertree.diagnostics.tails import q_values, upper_tail
from mlsupertree.reading.given import parse_newick
from mlsupertree.trees.sums import distances

PAIRS = [f"({a}:3,{b}:3):3" for a, b in zip("acegikmo", "bdfhjlnp", strict=True)]
SPECIES = "((({},{}):3,({},{}):3):3,(({},{}):3,({},{}):3):3);".format(*PAIRS)


def genes(seed=1, count=40, tree=SPECIES, **model):
    """Coalescent trees with a rate for each gene, and each length a count of substitutions."""
    trees = parse_newick(simulate(tree=Newick(tree), count=count, seed=seed, **model).trees.newick)
    rng = np.random.default_rng(seed)
    rates = np.repeat(rng.lognormal(0, 0.5, count), np.diff(trees.start))
    length = rng.poisson(np.nan_to_num(trees.length) * rates * 10) / 1000
    return replace(trees, length=np.where(trees.parent < 0, np.nan, length))


def tip(trees, index, name):
    return trees.start[index] + np.flatnonzero(trees[index].taxon == trees.taxa.index(name))[0]


def spoiled(seed=1):
    """c is too long in the third tree, and in the sixth a is a copy of p."""
    trees = genes(seed)
    trees.length[tip(trees, 2, "c")] += trees[2].length[:-1].sum() / 2
    lines = trees.newick.split()
    rest = mlsupertree.restrict(trees[5], [name for name in trees.taxa if name != "a"])
    lines[5] = rest.newick.replace("p:", "(a:0.001,p:0):")
    return lines


def rows(result):
    return [(row["tree"], row["taxon"], row["reason"]) for row in result.outliers]


def found(lines, command=check, **options):
    return command(Newick("\n".join(lines)), find_outliers=True, **options)


BAD = [("text_3", "c", "long_branch"), ("text_6", "a", "too_close")]


@pytest.mark.parametrize("command", [check, infer, species_tree])
@pytest.mark.parametrize("rooted", [False, True])
def test_every_command_finds_the_same_bad_sequences(command, rooted):
    result = pickle.loads(pickle.dumps(found(spoiled(), command, rooted=rooted)))
    assert rows(result) == BAD
    assert list(result.outliers["close_to"]) == [None, "p"]
    assert result.summary["outliers"]["found"] == 2
    assert any(line.startswith("Found 2 outliers among 640 tips") for line in result.notes.remarks)


def test_looking_changes_no_tree_and_pruning_equals_editing_the_files():
    lines = spoiled()
    assert found(lines, species_tree).newick == species_tree(Newick("".join(lines))).newick
    cleaned = check(Newick("".join(lines)), prune_outliers=True).newick
    assert parse_newick(cleaned).num_tips.tolist() == [16 - (i in (2, 5)) for i in range(40)]
    for command in infer, species_tree:
        pruned = found(lines, command, prune_outliers=True)
        assert pruned.score == pytest.approx(command(Newick(cleaned)).score)
        assert rows(pruned) == BAD and pruned.summary["outliers"]["pruned"]


def test_order_units_and_threads_do_not_matter():
    trees = parse_newick("".join(spoiled()))
    expected = found(trees.newick.split()).outliers
    other = found(replace(trees, length=trees.length * 1024).newick.split()[::-1], infer, threads=3)
    for column in "taxon", "score", "q_value":
        assert list(other.outliers[column])[::-1] == list(expected[column])


def test_fast_genes_and_fast_species_are_no_outliers():
    trees = genes()
    trees.length[trees.taxon == 3] *= 12
    trees.length[trees.start[4] : trees.start[5]] *= 50
    assert rows(found(trees.newick.split())) == []


def test_without_lengths_a_tip_far_from_home_is_found():
    bare = parse_newick("".join(spoiled()))
    bare.length[:] = np.nan
    assert rows(found(bare.newick.split())) == [("text_6", "a", "misplaced")]


def test_clean_data_rarely_give_a_row():
    """With the promised rate of 5%, five or more of 30 have a chance of 1.6%."""
    alarms = 0
    for seed in range(30):
        trees = genes(seed, scale=[0.2, 0.5, 1][seed % 3], missing=[0.1, 0.4][seed % 2])
        if seed % 5 == 0:
            trees = simulate(tree=Newick(SPECIES), count=40, seed=seed, beta=1.5, missing=0.2).trees
        alarms += bool(rows(found(trees.newick.split())))
    assert alarms < 5


def individuals(wrong, count=3):
    tree = SPECIES
    for name in "abcdefghijklmnop":
        tree = tree.replace(f"{name}:3", f"({','.join(f'{name}{i}:0' for i in range(count))}):3")
    lines = genes(tree=tree, count=30).newick.split()
    return lines, {f"{s}{i}": s for s in "abcdefghijklmnop" for i in range(count)} | wrong


@pytest.mark.parametrize("command", [infer, species_tree])
def test_the_individual_that_breaks_its_species_is_named(command):
    lines, species = individuals({"h0": "a"})
    result = found(lines, command, map=species, prune_outliers=True)
    assert {(row["tip"], row["taxon"], row["reason"]) for row in result.outliers} == {
        ("h0", "a", "wrong_species")
    }
    assert len(result.outliers) == 30 and "h0 (a)" in result.notes.warnings[-1]
    assert mlsupertree.rf_distance(result.tree, Newick(SPECIES)) == 0


def test_of_two_individuals_the_one_among_another_species_is_the_stray():
    lines, species = individuals({"h0": "a", "a1": "y", "a2": "z"})
    assert "h0" in found(lines, map=species).outliers["tip"]
    assert "a0" not in found(lines, map=species).outliers["tip"]


def test_a_species_in_two_equal_parts_is_named_and_kept():
    lines, species = individuals({"h0": "a", "h1": "a", "h2": "a"})
    result = found(lines, map=species)
    assert rows(result) == [] and result.summary["outliers"]["split_species"] == ["a"]


def test_individuals_without_names_of_their_own_are_tested_in_turns():
    trees = parse_newick("".join(individuals({})[0]))
    trees.length[tip(trees, 2, "c1")] += 3
    text = trees.newick
    for name in trees.taxa:
        text = text.replace(f"{name}:", f"{name[0]}:")
    assert rows(found(text.split(), multi_copy=True)) == BAD[:1]


def test_a_gene_family_is_tested_by_its_orthologs():
    trees = genes(count=60)
    trees.length[tip(trees, 5, "c")] += 3
    copies = [
        line[:-1].replace(":", f"_{i}:").replace(f")_{i}", ")")
        for i, line in enumerate(trees.newick.split())
    ]
    families = [f"({a}:0.1,{b}:0.1);" for a, b in zip(copies[::2], copies[1::2], strict=True)]
    result = found(families, species_tree, taxon_pattern="^(.)_", prune_outliers=True)
    assert rows(result) == BAD[:1] and list(result.outliers["tip"]) == ["c_5"]


def test_trees_without_weight_are_not_tested_and_a_sample_is_one_tree():
    lines = spoiled()
    assert rows(found([*lines[:2], "[&W 0]" + lines[2], *lines[3:]])) == BAD[1:]
    assert found(lines, one_vote_per="file").summary["outliers"]["tips_tested"] == 0


@pytest.mark.parametrize(
    "text",
    [
        "(a:1,b:1,c:1);" * 5,
        "((a,b),(c,d)); ((e,f),(g,h));" * 5 + "(a,x); y;",
        "((a:0,b:0):0,(c:0,d:0):0);" * 5,
        "((a:1,b:1):1,(c:1,d:1):1);" * 5 + "((a,b:1),(c,d)); (a:1,b:1);",
        "(a:1,b:1,c:1,d:1,e:1);" * 5,
    ],
)
def test_degenerate_trees_have_no_outliers(text):
    assert rows(found([text])) == []


def test_the_command_writes_the_table_and_the_reports_say_how(run, tmp_path):
    (source := tmp_path / "genes.nwk").write_text("\n".join(spoiled()))
    table, report, summary = (tmp_path / name for name in ("o.tsv", "r.html", "s.json"))
    for name in "check", "species-tree":
        result = run(name, source, "--outliers", table, "--report", report, "--summary", summary)
        assert "Found 2 outliers" in result.stderr
        assert table.read_text().splitlines()[1].startswith("genes_3\tc\tc\tlong_branch\t")
        assert "Benjamini" in report.read_text()
        assert json.loads(summary.read_text())["outliers"]["too_close"] == 1


def test_a_run_that_does_not_ask_loads_none_of_it():
    code = (
        "import sys, mlsupertree as m; m.species_tree(m.Newick('((a,b),c,d);')); "
        "assert not [n for n in sys.modules if '.placement' in n or '.diagnostics' in n]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_neighbour_means_and_distances_against_a_naive_walk():
    tree = parse_newick("((a:1,b:2,c:3):1,(d:1,(e:2,f:5):1):2,g:1,h:4);")[0]
    values = np.arange(tree.num_nodes) ** 2.0

    def walk(node, last):
        onward = [n for n in (*tree.children(node), tree.parent[node]) if n not in (last, -1)]
        return [walk(each, node) for each in onward] or values[node]

    def mean(ends):
        return np.mean([mean(end) for end in ends]) if isinstance(ends, list) else ends

    tips = np.flatnonzero(tree.taxon >= 0)
    assert neighbour_means(tree.parent, values)[tips] == pytest.approx(
        [mean(walk(t, -1)) for t in tips]
    )
    assert distances(tree, np.array([0, 5, 7]), np.array([2, 1, 7])).tolist() == [4, 11, 0]


def test_p_values_of_normal_noise_are_no_smaller_than_they_should_be():
    rng, (row, gene) = np.random.default_rng(1), np.divmod(np.arange(100_000), 500)
    values = rng.normal(row / 2000, (0.1 + row / 1000) * rng.uniform(0.7, 1.4, 500)[gene])
    p = upper_tail(values, np.ones(len(values)), row, gene)
    assert 300 < (p < 0.01).sum() < 1100 and (p < 1e-4).sum() < 15


def test_q_values():
    assert q_values(np.array([0.04, 0.001, 0.03, 0.9])) == pytest.approx(
        [0.16 / 3, 0.004, 0.16 / 3, 0.9]
    )


def test_a_part_of_the_genes_and_of_the_neighbours_finds_the_same_copy(monkeypatch):
    genes = Path(__file__).parents[1] / "examples" / "contaminated.nwk"

    def copies():
        table = check(genes, find_outliers=True).outliers
        return [(row["tree"], row["taxon"]) for row in table if row["reason"] == "too_close"]

    by_all = copies()
    monkeypatch.setattr("mlsupertree.diagnostics.deviations.MOST_WITNESSES", 25)
    monkeypatch.setattr("mlsupertree.diagnostics.deviations.MOST_NEIGHBOURS", 4)
    assert by_all and copies() == by_all
