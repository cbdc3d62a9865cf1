"""The species-tree action: consistency, weighting, copies, and what it says of each branch."""

import json
import math
import random
import re

import dendropy
import numpy as np
import pytest
from scipy.integrate import quad

import naive
import strategies
from mlsupertree import InputError, Newick, OptionError, infer, score, species_tree
from mlsupertree.methods.quartets.coalescent import BranchQuartets, branch_quartets
from mlsupertree.splits.concordance import first_siblings
from naive_quartets import SCHEMES, Case, around


def run_on(*trees, **options):
    return species_tree(Newick("\n".join(trees)), **options)


def coalescent_genes(species, count, seed):
    """Rooted gene trees. A species tree is a name, or two subtrees and the length above them."""
    rng = random.Random(seed)

    def leaving(node):
        if isinstance(node, str):
            return [node]
        *children, time = node
        lineages = [lineage for child in children for lineage in leaving(child)]
        while len(lineages) > 1:
            time -= rng.expovariate(math.comb(len(lineages), 2))
            if time < 0:
                break
            lineages.append(tuple(lineages.pop(rng.randrange(len(lineages))) for _ in range(2)))
        return lineages

    return [naive.text(leaving(species)[0]) for _ in range(count)]


def noisy_genes(seed, num_taxa, count, missing=0.2):
    """Newick texts with support and lengths."""
    rng = random.Random(seed)
    taxa = strategies.names(num_taxa)
    truth = strategies.random_tree(rng, taxa)
    genes = strategies.random_sources(rng, taxa, count, missing=missing, truth=truth, moves=4)

    def labelled(node):
        own = node if isinstance(node, str) else [labelled(child) for child in node]
        return own, "" if isinstance(node, str) else rng.randrange(101), rng.expovariate(20)

    return [labelled(gene) for gene in genes]


def spelt(node, rng=None):
    own, support, length = node
    if not isinstance(own, str):
        children = rng.sample(own, len(own)) if rng else own
        own = f"({','.join(spelt(child, rng) for child in children)})"
    return f"{own}{support}:{length:.5f}"


def exact_rooted_anomaly():
    """Each rooted gene tree and its probability, for (((a,b):0.1,c):0.02,d)."""
    return {
        "(((a,b),c),d);": 0.086291,
        "((a,b),(c,d));": 0.131571,
        "(((a,b),d),c);": 0.084230,
        **dict.fromkeys(["((a,c),(b,d));", "((a,d),(b,c));"], 0.100479),
        **dict.fromkeys(["(((a,c),b),d);", "(((b,c),a),d);"], 0.053314),
        **dict.fromkeys(["(((a,c),d),b);", "(((b,c),d),a);"], 0.053137),
        **{f"((({x},d),{y}),{z});": 0.047341 for x, y, z in "abc acb bac bca cab cba".split()},
    }


def exact_unrooted_anomaly():
    """Each unrooted gene tree and its probability, for ((((a,b):0.05,c):0.05,d):1,e)."""
    probabilities = {
        "abcde": 0.078814,
        "abecd": 0.120695,
        "abdce": 0.075323,
        **dict.fromkeys(["acebd", "adebc"], 0.105231),
        **dict.fromkeys(["acbde", "bcade"], 0.060972),
        **dict.fromkeys(["acdbe", "bcdae"], 0.059859),
        **dict.fromkeys(["adbce", "adcbe", "bdace", "bdcae", "cdabe", "cdbae"], 0.045508),
    }
    return {"(({},{}),{},({},{}));".format(*tips): p for tips, p in probabilities.items()}


@pytest.mark.parametrize(
    ("genes", "rooted", "subsets", "expected_distance"),
    [(exact_rooted_anomaly(), True, 4, 2.501437), (exact_unrooted_anomaly(), False, 5, 3.139837)],
)
def test_right_in_the_anomaly_zone_where_the_rf_median_is_wrong(
    genes, rooted, subsets, expected_distance
):
    truth, commonest, *_ = (
        naive.splits(naive.rooted(gene) if rooted else naive.nested(gene)) for gene in genes
    )
    trees = Newick("\n".join(f"[&W {weight}] {gene}" for gene, weight in genes.items()))
    result = species_tree(trees, rooted=rooted)
    assert naive.splits(result.topology) == truth
    assert subsets - result.score == pytest.approx(expected_distance, abs=2e-5)
    assert naive.splits(infer(trees, rooted=rooted).topology) == commonest
    metric = "triplet" if rooted else "quartet"
    assert naive.splits(infer(trees, metric=metric).topology) == truth


@pytest.mark.parametrize("rooted", [False, True])
def test_recovers_coalescent_lengths(rooted):
    species = ((("a", "b", 0.3), "c", 1.0), ("d", "e", 0.6), math.inf)
    result = run_on(*coalescent_genes(species, 4000, 1), rooted=rooted)
    expected = [0.3, 0.6, 1.0] if rooted else [0.3, 1.6]
    assert sorted(result.branches["length"]) == pytest.approx(expected, rel=0.1)
    assert result.summary["length_units"] == "coalescent"


@pytest.mark.parametrize(
    ("counts", "posterior", "length", "p"),
    [
        ((5, 0, 0), 0.994536, 1.386294, math.nan),
        ((10, 5, 5), 0.836038, 0.241162, 0.286505),
        ((40, 35, 25), 0.739380, 0.098782, 0.173774),
        ((50, 30, 20), 0.998827, 0.277830, 0.000912),
        ((0, 0, 0), 1 / 3, 0, math.nan),
        ((1e5, 0, 0), 1, math.log(100_001 / 1.5), 0),
        ((4e4, 4e4, 2e4), 0.5, 0.105354, 0),
    ],
)
def test_branch_statistics(counts, posterior, length, p):
    branch = BranchQuartets(np.array([counts], float))
    found = branch.posteriors[0, 0], branch.lengths[0], branch.polytomy_p[0]
    assert found == pytest.approx((posterior, length, p), abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("counts", [(0.3, 0.2, 0.1), (2.5, 7.25, 3), (110.5, 99, 101.2)])
def test_posteriors_equal_quadrature(counts):
    def evidence(z):
        rest = sum(counts) - z
        return quad(lambda t: (3 * t) ** z * (1.5 - 1.5 * t) ** rest, 1 / 3, 1)[0]

    odds = np.array([evidence(z) for z in counts])
    assert BranchQuartets(np.array([counts])).posteriors[0] == pytest.approx(odds / odds.sum())


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("copies", [False, True])
def test_effective_counts_equal_their_definition(scheme, copies):
    case = Case(1, scheme, copies=copies, num_trees=6)
    tree = case.random_tree()
    counts = branch_quartets(case.objective, tree).counts
    clades, sibling = naive.clades(tree), first_siblings(tree)
    for node in np.flatnonzero(sibling >= 0):
        b, c = clades[node - 1], clades[sibling[node]]
        sets = clades[node] - b, b, c, clades[-1] - clades[node] - c
        votes = np.array([around(sets, quartets) for quartets in case.quartets])
        sizes = votes.sum(axis=1)
        if scheme == "none":
            held = [naive.leaves(gene) for gene in case.profile.trees]
            possible = np.array([math.prod(len(s & taxa) for s in sets) for taxa in held])
            votes, sizes = votes / np.maximum(possible, 1)[:, None], possible > 0
        sizes = sizes * case.profile.weights
        expected = case.profile.weights @ votes * sizes.sum() / ((sizes**2).sum() or 1)
        assert counts[node] == pytest.approx(expected, abs=1e-8)


SURE = "((a:.1,b:.1)100:.1,(c:.1,d:.1)100:.1);"
UNSURE = "((a:.1,c:.1)10:.1,(b:.1,d:.1)10:.1);"
LONG = "((a:.9,c:.9)100:.1,(b:.9,d:.9)100:.1);"


@pytest.mark.parametrize(
    ("rival", "weighting", "used", "winner"),
    [
        (UNSURE, "none", "none", UNSURE),
        (UNSURE, "support", "support", SURE),
        (UNSURE, "auto", "nearby", SURE),
        (UNSURE, "length", "length", UNSURE),
        (UNSURE, "hybrid", "hybrid", SURE),
        (LONG, "auto", "nearby", LONG),
        (LONG, "length", "length", SURE),
        ("((a,c),(b,d));", "auto", "nearby", UNSURE),
    ],
)
def test_weighting_decides(rival, weighting, used, winner):
    result = run_on(SURE, rival, rival, weighting=weighting)
    assert naive.splits(result.topology) == naive.splits(winner)
    assert result.summary["weighting"] == used
    assert result.branches["q1"][0] > 0.5
    said = [remark for remark in result.notes.remarks if "Quartets weigh" in remark]
    assert len(said) == (weighting == "auto")


def test_trees_with_neither_support_nor_lengths_are_not_weighted():
    result = run_on("((a,b),c,d);", "((a,b),c,d);", "((a,c),b,d);")
    assert (result.summary["weighting"], result.score) == ("none", 2)


def test_one_tree_without_support_leaves_the_others_weighted():
    result = run_on(*[SURE] * 3, *[UNSURE] * 6, "((a:1,c:1):1,b:1,d:1);")
    assert naive.splits(result.topology) == naive.splits(SURE)
    assert any("1 gene tree without any" in remark for remark in result.notes.remarks)


def test_lengths_stand_in_for_support_but_leave_the_frequencies_alone():
    long, short = "((a:1,b:1):1,c:1,d:1);", "((a:1,c:1):0.01,b:1,d:1);"
    result = run_on(long, long, short, short, short)
    assert naive.splits(result.topology) == naive.splits(long)
    assert result.branches["q1"][0] == pytest.approx(0.4)


def test_the_default_weights_ignore_the_unit_of_length():
    tree = "(((a:{0},b:{1})70:{0},c:{1})80:{0},(d:{1},e:{0})90:{1},f:{0});"
    small, dated = (run_on(tree.format(unit, 3 * unit)) for unit in (0.01, 50))
    assert small.score == pytest.approx(dated.score)


def test_nearby_weights_fall_with_nodes_and_relative_lengths():
    # Each pair's path has one node and two tips, and the mean branch is 2.
    result = run_on("((a:1,b:1)50:2,c:2,d:4);")
    support = 0.5 * (1 - np.exp(-1 / 0.1))
    assert result.score == pytest.approx(support * np.exp(-0.4) / (1.025 * 1.025 * 1.05 * 1.1))


def test_a_clade_that_never_has_a_value_keeps_its_say():
    twins = "(((a:0,b:0):1,c:1)90:1,(d:1,e:1)90:1,(f:1,(g:1,h:1)90:1)90:1);"
    rival = "(((a:1,c:1)60:1,b:1)90:1,(d:1,e:1)90:1,(f:1,(g:1,h:1)90:1)90:1);"
    result = run_on(*[twins] * 30, *[rival] * 5)
    assert naive.splits(result.topology) == naive.splits(twins)
    assert any("30 branches" in w and "mean support" in w for w in result.notes.warnings)


def test_a_scattered_gap_counts_as_zero_and_is_reported():
    whole = "(((a,b){},c)90,(d,e)90,(f,(g,h)90)90);"
    gap, zero = (run_on(*[whole.format(80)] * 30, whole.format(last)) for last in ("", 0))
    assert gap.score == zero.score
    assert any("1 branch of" in w and "support 0" in w for w in gap.notes.warnings)


def test_a_tree_without_values_gets_the_mean_of_the_others():
    result = run_on("((a,b)80,c,d);", "((a,b)40,c,d);", "((a,b),c,d);", weighting="support")
    assert result.score == pytest.approx(0.8 + 0.4 + 0.6)


def test_a_tree_without_weight_needs_no_values():
    voter = "((a,b)70,(c,f)80,(d,e)90);"
    result, alone = run_on(voter, "((a,c),(b,f),(d,e));", weights=[1, 0]), run_on(voter)
    assert (result.score, result.newick) == (alone.score, alone.newick)
    trees = voter, "((a,c),(b,f),(d,e));", "((a,b)1,(c,f)2,(d,e)3);"
    result = run_on(*trees, weights=[1, 1, 0], weighting="support")
    assert result.score == run_on(*trees[:2], weighting="support").score


def test_a_floor_of_a_third_is_no_support():
    result = run_on(*["((a,b)1,c,d);", "((a,b)0.333,c,d);"] * 25, weighting="support")
    assert result.score == pytest.approx(25)


@pytest.mark.parametrize(
    ("trees", "options", "code"),
    [
        (["((a,b),c,d);"], {"weighting": "support"}, "no-support"),
        ([SURE, "((a,b),c,d);"], {"weighting": "length"}, "no-lengths"),
        (["((a,b),c,d);"], {"lengths": "input"}, "no-lengths"),
        (["((a:900,b:900):1,c:900,d:900);"], {"weighting": "length"}, "lengths-too-long"),
    ],
)
def test_refusals(trees, options, code):
    with pytest.raises(InputError) as refusal:
        run_on(*trees, **options)
    assert refusal.value.code == code


def test_weighting_is_refused_with_other_metrics():
    for options in {"weighting": "length"}, {"weighting": "support", "metric": "spr"}:
        with pytest.raises(OptionError, match="`metric` quartet"):
            infer(Newick(SURE), **options)


def test_length_weights_warn_of_dated_trees():
    result = run_on(SURE, "((a:9,c:9):1,b:9,d:9);", weighting="length")
    assert any("dated" in warning for warning in result.notes.warnings)


def test_many_copies_do_not_outvote_the_other_genes():
    many = "(((a,c),(a,c)),((a,c),(a,c)),((b,d),(b,d)));"
    result = run_on(many, "((a,b),c,d);", "((a,b),c,d);", multi_copy=True)
    assert naive.splits(result.topology) == naive.splits("((a,b),c,d);")
    assert result.branches["effective_genes"][0] == pytest.approx(3)
    assert result.branches["q1"][0] == pytest.approx(2 / 3)
    with pytest.raises(InputError):
        run_on(many)


@pytest.mark.parametrize(
    ("num_taxa", "count", "missing", "options"),
    [
        (40, 30, 0.2, {}),
        (40, 30, 0.2, {"weighting": "hybrid", "rooted": True}),
        (60, 20, 0.1, {"taxon_pattern": r"^(t\d)"}),
        (150, 20, 0.1, {"taxon_pattern": r"^(t\d\d)"}),
        (60, 12, 0.7, {}),
        (210, 12, 0.05, {"effort": 0.2}),
    ],
)
def test_order_and_threads_do_not_matter(num_taxa, count, missing, options):
    genes, rng = noisy_genes(num_taxa, num_taxa, count, missing), random.Random(0)
    first = run_on(*(spelt(gene) + ";" for gene in genes), threads=1, **options)
    second = run_on(*(spelt(gene, rng) + ";" for gene in genes[::-1]), threads=3, **options)
    assert first.newick == second.newick
    assert first.score == pytest.approx(second.score, rel=1e-12)


@pytest.mark.parametrize("missing", [0.1, 0.8])
@pytest.mark.parametrize("rooted", [False, True])
def test_compatible_genes_are_all_displayed(missing, rooted):
    rng, taxa = random.Random(1), strategies.names(80, rooted)
    truth = strategies.random_tree(rng, taxa)
    genes = strategies.random_sources(rng, taxa, 25, missing=missing, truth=truth, polytomies=0.2)
    result = run_on(*map(naive.text, genes), rooted=rooted)
    assert result.score == result.summary["resolved"]


@pytest.mark.parametrize("weighting", SCHEMES)
def test_score_gives_the_same_value(weighting):
    trees = Newick("".join(spelt(gene) + ";" for gene in noisy_genes(1, 20, 10)))
    result = species_tree(trees, weighting=weighting)
    scored = score(trees, Newick(result.newick), metric="quartet", weighting=weighting)
    assert scored.score == pytest.approx(result.score, rel=1e-12)


def test_a_constraint_is_displayed():
    genes = [spelt(gene) + ";" for gene in noisy_genes(2, 30, 20)]
    constraint = "((t00,t11),(t05,t17),(t23,t29));"
    result = run_on(*genes, constraint=Newick(constraint))
    assert naive.rf(result.topology, naive.nested(constraint)) == 0


@pytest.mark.parametrize(
    "trees",
    [
        "((a,b),c,d);",
        "(a,b,c,d,e);((a,b),c,d,e);",
        "((a:0,b:0):0,c:0,d:0);",
        "((a,b)0,c,d);",
        "((a,b),c,d);((a,b),c,e);(a,b);",
        "[&W 0] ((a:1,c:1):1,b:1,d:1);((a,b),c,d);",
        "(" + ",".join("abcdefghijklmnop") + ");((a,b),c,d);",
    ],
)
@pytest.mark.parametrize("flags", [[], ["--rooted"], ["--midpoint"]])
def test_thin_data_give_plain_finite_newick(run, tmp_path, trees, flags):
    outputs = ["--summary", "s.json", "--branches", "b.tsv", "--votes", "v.tsv"]
    result = run("species-tree", "-", *flags, *outputs, stdin=trees)
    assert result.exit_code == 0, result.stderr
    assert re.fullmatch(r"[a-p(),:.\d+-]+;\n", result.stdout)
    tree = dendropy.Tree.get(data=result.stdout, schema="newick")
    assert all(node.edge.length >= 0 for node in tree if node.parent_node)
    assert not re.search(r"\b(nan|inf)\b", "".join(p.read_text() for p in tmp_path.iterdir()), re.I)
    assert json.loads((tmp_path / "s.json").read_text())["length_units"] == "coalescent"


def test_three_taxa_have_a_rooted_species_tree():
    result = run_on("((a,b),c);", "((a,b),c);", "((a,c),b);", rooted=True)
    assert naive.nested(result.tree) == (("a", "b"), "c")
    assert (result.score, result.branches["q1"][0]) == (2, pytest.approx(2 / 3))


def test_lengths_are_the_genes_own_unless_asked():
    own, coalescent = (run_on(SURE, SURE, lengths=units) for units in ("auto", "coalescent"))
    assert own.branches["length"] == pytest.approx([0.2], rel=1e-3)
    assert coalescent.branches["length"] == pytest.approx([math.log(2)])
    assert own.branches["coalescent_length"] == pytest.approx([math.log(2)])


def test_votes_have_a_row_for_every_gene():
    votes = run_on(
        *["((a,b),c,(d,e));"] * 3, "((a,c),b,(d,e));", "(a,b,c,(d,e));", "((a,c),d,e);"
    ).votes
    (branch,) = {row["branch"] for row in votes.rows() if row["vote"] == "unresolved"}
    rows = [row for row in votes.rows() if row["branch"] == branch]
    assert [row["vote"][:5] for row in rows] == [*["suppo"] * 3, "rival", "unres", "missi"]
    assert [row["q1"] for row in rows] == pytest.approx([1, 1, 1, 0, np.nan, np.nan], nan_ok=True)
    assert rows[3]["q2" if rows[3]["vote"] == "rival_1" else "q3"] == 1
