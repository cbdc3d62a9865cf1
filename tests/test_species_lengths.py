"""Lengths of species trees, against gene trees whose history is known."""

import random
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest

import naive
import strategies
from mlsupertree import Newick, infer, score, species_tree
from mlsupertree.annotation.paths import Paths
from mlsupertree.annotation.samples import draw_samples
from mlsupertree.methods.quartets.lengths.estimate import species_lengths
from mlsupertree.methods.quartets.lengths.waiting import Evidence, Waits
from mlsupertree.simulation.trees import coalescent_trees, yule_tree
from mlsupertree.trees import surgery
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import NULL, Forest
from strategies import measured_tree, restriction


def estimate(tree, genes, weights=None):
    genes = genes if isinstance(genes, Forest) else Forest.of(genes)
    return species_lengths(tree, genes, np.ones(len(genes)) if weights is None else weights)


def sorted_genes(species, count, seed, missing=0.0, spread=0.4):
    """Coalescent gene trees in units of 0.01, with rates whose mean is 1."""
    rng = np.random.default_rng(seed)
    held = rng.random((count, len(species.taxa))) >= missing
    genes = coalescent_trees(species, held[held.sum(axis=1) > 3], seed)
    rates = rng.lognormal(0, spread, len(genes))
    length = 0.01 * genes.length * np.repeat(rates / rates.mean(), np.diff(genes.start))
    return surgery.canonical(replace(genes, length=length))


def species_of(count, seed, height):
    """In coalescent units, with no branch much shorter than a tenth of the mean."""
    species = yule_tree(count, seed)
    length = species.length + np.nanmean(species.length) / 10
    return replace(species, length=length * height / root_sums(species, length).max())


def log_error(species, genes):
    truth = surgery.canonical(species)
    return np.abs(np.log(estimate(truth, genes).length / (0.01 * truth.length)))[:-1].mean()


@pytest.mark.parametrize("seed", range(20))
def test_each_draw_is_a_quartet_around_its_path(seed):
    rng = random.Random(seed)
    tree = measured_tree(rng, 9, polytomies=0.2 * (seed % 3 == 0))
    if seed % 2:
        tree = surgery.reroot(tree, rng.randrange(tree.num_nodes - 1))
    held = rng.sample(tree.taxa, rng.randint(2, 9))
    gene = restriction(measured_tree(rng, 9, polytomies=0.2), held)
    samples = draw_samples(tree, Forest.of([gene]), np.arange(1), 6)
    apart, clades = naive.path_lengths(gene), naive.clades(tree)

    def d(x, y):
        return apart[min(x, y), max(x, y)] if x != y else 0

    def sides(node, excluded):
        """The taxa in each direction from a node, but for the direction of `excluded`."""
        ways = [clades[child] for child in np.flatnonzero(tree.parent == node)]
        ways = [way & set(held) for way in [*ways, set(tree.taxa) - clades[node]]]
        return [way for way in ways if way and not way & excluded]

    def pairs(node, excluded):
        if tree.taxon[node] != NULL:
            return [(tree.taxa[tree.taxon[node]],) * 2]
        ways = sides(node, excluded)
        return [p for x, y in product(ways, ways) if x is not y for p in product(x, y)]

    assert samples.start[-1] >= len(held)
    for entry, (lower, other, _) in enumerate(samples.nodes.T):
        below = clades[lower] & set(held)
        quartets = product(pairs(lower, set(held) - below), pairs(other, below))
        possible = np.array(
            [
                ((d(a, c) + d(b, e) + d(a, e) + d(b, c)) / 4 - (d(a, b) + d(c, e)) / 2, d(a, b) / 2)
                for (a, b), (c, e) in quartets
            ]
        )
        for drawn in samples.values[:, entry].reshape(-1, 3):
            assert np.abs(possible - drawn[:2]).min(axis=0).max() < 1e-12


@pytest.mark.parametrize("seed", range(5))
def test_least_squares_on_paths_is_the_dense_solution(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    tree = measured_tree(rng, 8)
    genes = Forest.of([restriction(tree, rng.sample(tree.taxa, 5)) for _ in range(20)])
    paths, _ = Paths.of(tree, draw_samples(tree, genes, np.arange(20), 1).nodes)
    matrix = np.zeros((len(paths), tree.num_nodes))
    for row, (*ends, top) in zip(matrix, paths.nodes, strict=True):
        for node in ends:
            while node != top:
                row[node], node = 1, tree.parent[node]
    observed, weight = numbers.random((2, len(paths)))
    dense = np.linalg.lstsq(matrix * weight[:, None], observed * weight, rcond=None)[0]
    found = paths.least_squares(observed, weight**2, np.zeros(tree.num_nodes))
    assert found == pytest.approx(dense, abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_exact_evidence_gives_back_lengths_and_waits_under_varying_sizes(seed):
    tree = species_of(12, seed, 5)
    inner, size = tree.taxon == NULL, np.random.default_rng(seed).lognormal(0, 0.5, tree.num_nodes)
    unsorted = np.append(np.exp(-tree.length / size)[:-1], 0) * inner
    wait = size * inner
    for node in range(tree.num_nodes - 2, -1, -1):
        wait[node] += unsorted[node] * (wait[tree.parent[node]] - size[node])
    middle, rival = np.nan_to_num(tree.length) + wait[tree.parent] - wait, wait[tree.parent]
    branch = tree.parent != NULL
    sure = [branch, inner & branch & (tree.parent != tree.num_nodes - 1), inner]
    errors = [np.where(known, 1e-3, np.inf) for known in sure]
    waits = Waits(tree, middle, errors[0], 1.0)
    waits.improve(
        Evidence(middle, errors[0], 2 / 3 * unsorted * rival, errors[1], wait, errors[2]), 60
    )
    assert waits.wait == pytest.approx(wait, abs=0.005)
    assert waits.length[:-1] == pytest.approx(tree.length[:-1], abs=0.005)


@pytest.mark.parametrize(
    ("height", "missing", "most"), [(3, 0, 0.14), (6, 0.4, 0.06), (30, 0, 0.01)]
)
def test_lengths_converge_on_the_truth_as_genes_grow_in_number(height, missing, most):
    errors = np.zeros(3)
    for seed in range(3):
        species = species_of(16, seed, height)
        errors += [
            log_error(species, sorted_genes(species, count, seed, missing)) / 3
            for count in (50, 500, 10_000)
        ]
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < min(most, errors[0] / 2)


def test_misplaced_taxa_hardly_move_the_lengths():
    species, rng = species_of(24, 1, 40), random.Random(1)
    genes = sorted_genes(species, 200, 1)
    taxon = genes.taxon.copy()
    for start, end in zip(genes.start[:-1], genes.start[1:], strict=True):
        tips = rng.sample(list(start + np.flatnonzero(taxon[start:end] != NULL)), 2)
        taxon[tips] = taxon[tips[::-1]]
    assert log_error(species, surgery.canonical(replace(genes, taxon=taxon))) < 0.15


def test_an_absurd_branch_and_other_units_have_little_say():
    species = species_of(16, 2, 10)
    truth, genes = surgery.canonical(species), sorted_genes(species, 60, 2, spread=0.1)
    before = estimate(truth, genes).length
    genes.length[3] = 1e6
    genes[5].length[:] *= 1000
    after = estimate(truth, genes)
    assert np.abs(np.log(after.length / before))[:-1].mean() < 0.1
    assert after.rates[5] == pytest.approx(1000, rel=0.4)


@pytest.mark.parametrize("seed", range(12))
def test_genes_that_differ_only_in_rate_keep_their_lengths(seed):
    rng = random.Random(seed)
    truth = measured_tree(rng, 2 + seed, rooted=seed % 2)
    rates = [0.5, 1, 3, 3.5] * (seed % 3 * 3) or [2]
    fitted = estimate(truth, [restriction(truth, truth.taxa, rate) for rate in rates])
    found, wanted = replace(truth, length=fitted.length / 2), naive.path_lengths(truth)
    for pair, length in naive.path_lengths(found).items():
        assert pair[0] == "" or length == pytest.approx(wanted[pair], rel=1e-5)
    assert fitted.rates == pytest.approx(np.array(rates) / 2)


@pytest.mark.parametrize("rooted", [False, True])
def test_parts_of_one_tree_give_back_its_lengths(rooted):
    rng = random.Random(3)
    truth = measured_tree(rng, 15, rooted)
    parts = [[*truth.taxa[:rooted], *rng.sample(truth.taxa[rooted:], 7)] for _ in range(60)]
    genes = [restriction(truth, taxa) for taxa in parts]
    for gene in genes[: len(genes) * rooted]:
        gene.length[0] = np.nan
    length = estimate(truth, genes).length
    assert length[rooted:-1] == pytest.approx(truth.length[rooted:-1], rel=0.02, abs=0.002)


@pytest.mark.parametrize("seed", range(60))
def test_any_lengths_give_finite_lengths_in_any_order(seed):
    rng = random.Random(seed)
    count, rooted = rng.randint(3, 12), seed % 4 == 0
    profile = strategies.random_profile(
        seed, count, rng.randint(1, 30), rooted=rooted, polytomies=0.2, missing=rng.random() * 0.6
    )
    odd = [0, 0, -0.1, 1e-9, 1e9, 1e300 if seed < 5 else 1, *[0.1, 0.3] * 4][seed % 7 :]
    genes = [
        replace(tree, length=np.array(rng.choices(odd, k=tree.num_nodes)) * rng.uniform(1, 2))
        for tree in profile.trees
    ]
    tree = naive.to_tree(strategies.random_tree(rng, profile.taxa))
    length = estimate(tree, genes).length[rooted:-1]
    assert np.isfinite(length).all()
    assert (length >= 0).all()
    assert estimate(tree, genes[::-1]).length[rooted:-1].tolist() == length.tolist()


def test_batches_give_what_all_genes_at_once_do_on_any_threads(monkeypatch):
    species = species_of(20, 3, 8)
    truth, genes = surgery.canonical(species), sorted_genes(species, 3000, 3, missing=0.3)
    at_once = estimate(truth, genes)
    monkeypatch.setattr("mlsupertree.methods.quartets.lengths.estimate._BATCH", 1)
    one, three = (species_lengths(truth, genes, np.ones(len(genes)), threads=n) for n in (1, 3))
    assert one.length[:-1].tolist() == three.length[:-1].tolist() != at_once.length[:-1].tolist()
    assert one.length[:-1] == pytest.approx(at_once.length[:-1], rel=0.01)
    assert one.rates == pytest.approx(at_once.rates, rel=0.03)


@pytest.mark.parametrize("unit", [1e-8, 3, 1e12])
def test_the_unit_does_not_matter(unit):
    species = species_of(12, 4, 5)
    truth, genes = surgery.canonical(species), sorted_genes(species, 80, 4, missing=0.2)
    scaled = estimate(truth, replace(genes, length=genes.length * unit)).length[:-1]
    assert scaled / unit == pytest.approx(estimate(truth, genes).length[:-1], rel=1e-5)


def test_a_gene_of_no_weight_or_without_lengths_takes_no_part():
    rng = random.Random(1)
    truth = measured_tree(rng, 8)
    genes = [truth, measured_tree(rng, 8), naive.to_tree(truth)]
    fitted = estimate(truth, genes, np.array([1.0, 0, 1]))
    assert fitted.length[:-1] == pytest.approx(truth.length[:-1], rel=1e-5)
    assert np.isnan(fitted.rates[1:]).all()


def test_genes_that_mostly_lack_some_lengths_get_the_plain_fit():
    result = species_tree(Newick("((a:1,b:2):3,(c:4,d));" * 2 + "((a:1,b:2):3,(c:4,d:5));"))
    assert naive.unlabelled(result.newick) == "(a:1,b:2,(c:4,d:5):3);"
    assert "fitted to" in " ".join(result.notes.remarks)


def moved_one_taxon():
    """Each tree has one taxon on the wrong side of a branch of length 5, so none displays it."""
    ladder = "((({}:1,{}:1):1,({}:1,{}:1):1):1,(({}:1,{}:1):1,({}:1,{}:1):1):1):2.5"
    trees = []
    for moved, host in product(range(8), range(0, 8, 2)):
        for here, there in "ab", "ba":
            stay, join = ([f"{side}{i}" for i in range(8)] for side in (here, there))
            join[host] = f"({join[host]}:0.5,{here}{moved}:0.5)"
            stay[moved] = "gone"
            trees.append(
                f"({ladder.format(*stay)},{ladder.format(*join)});".replace("5):1", "5):0.5")
            )
    return "".join(trees).replace("(gone:1,", "(").replace(",gone:1)", ")")


@pytest.mark.parametrize("command", [partial(infer, dates="no"), species_tree])
def test_a_branch_that_no_gene_displays_has_its_length(command):
    result = command(Newick(moved_one_taxon()))
    (deepest,) = np.flatnonzero(np.array(result.branches["clade_size"]) == 8)
    assert result.branches["supporting"][deepest] == 0
    assert result.branches["length"][deepest] == pytest.approx(5, rel=0.1)


def individuals(count):
    """Genes with three individuals of a, b and c, and one of d and e."""
    many = {name: f"({name}_1:0,{name}_2:0,{name}_3:0)" for name in "abc"}
    text = "((({a}:0.5,{b}:0.5):0.5,{c}:1):1,(d_1:1,e_1:1):1);".format(**many)
    species = score(Newick(text), Newick(text), rooted=True, keep_lengths=True).tree
    return Newick("\n".join(gene.newick for gene in sorted_genes(species, count, 1)))


def test_individuals_give_tips_in_either_unit():
    genes, wanted = individuals(1500), [0.5, 0.5, 1, 1, 1]
    for units, scale, known in ("input", 0.01, 5), ("coalescent", 1, 3):
        result = species_tree(genes, taxon_pattern="^(.)_", lengths=units)
        tips = result.topology.length[result.topology.taxon != NULL] / scale
        assert tips[:known] == pytest.approx(wanted[:known], rel=0.2)
    assert tips[3:].tolist() == [1, 1]
    assert "two individuals for 2 tips" in " ".join(result.notes.remarks)


def test_paralogs_do_not_lengthen_the_tree():
    def copy(x, rate):
        a, b, c, d, e = (f"{name}_{x}" for name in "abcde")
        return f"((({a}:R,{b}:R):R,{c}:{2 * rate}):R,({d}:R,{e}:R):R)".replace("R", str(rate))

    families = [f"({copy(1, r)}:{7 * r},{copy(2, r)}:{9 * r});" for r in (0.5, 0.75, 1, 1.25, 1.5)]
    result = species_tree(Newick("".join(families)), taxon_pattern="^(.)_")
    assert naive.unlabelled(result.newick) == "(a:1,b:1,(c:2,(d:1,e:1):2):1);"
    assert list(result.sources["rate"]) == pytest.approx([0.5, 0.75, 1, 1.25, 1.5])


def test_rooted_families_give_each_of_the_roots_branches_its_length():
    copy = "(((a:1,b:1):1,c:2):1,(d:1,e:1):5)"
    result = species_tree(
        Newick(f"({copy}:2,{copy}:3);"), rooted=True, multi_copy=True, copies="paralogs"
    )
    assert naive.unlabelled(result.newick) == copy + ";"
