"""Quartets of gene families, and species trees of families and of several individuals."""

import pickle
import random
from dataclasses import replace

import numpy as np
import pytest

import naive
import naive_families as twin
import naive_quartets
import strategies
from mlsupertree import infer, simulate, species_tree
from mlsupertree.errors import InputError, OptionError
from mlsupertree.methods.quartets.counts import Branches
from mlsupertree.methods.quartets.objective import Quartets
from mlsupertree.methods.quartets.weighting import choose_weighting
from mlsupertree.notes import Notes
from mlsupertree.reading import Newick
from mlsupertree.splits.concordance import first_siblings
from mlsupertree.trees import surgery
from mlsupertree.trees.families import Families

DOUBLED = "(((((a,b),c),d),(((a,b),c),d)),(e,f));"
# After a doubling of a to d, one copy is mostly lost in a and c, and the other in b and d.
BIASED = (
    4 * "((((b,d),(a,c)),e),f);"
    + 5 * "((((b,d),((a,c),d)),e),f);"
    + 4 * "(((((b,c),d),(a,c)),e),f);"
    + 3 * "((((b,d),((a,b),c)),e),f);"
    + 3 * "((((((a,b),c),d),(a,c)),e),f);"
    + 3 * "((((b,d),(((a,b),c),d)),e),f);"
    + 3 * "(((((a,b),d),((a,b),c)),e),f);"
)
TRUTH = naive.splits("((((a,b),c),d),e,f);")


def run_on(text, **options):
    return species_tree(Newick(text), multi_copy=True, threads=1, **options)


def case(seed, scheme, rooted, strict=False, num_taxa=6, num_tips=10):
    profile = twin.random_families(seed, num_taxa, num_tips, rooted=rooted, polytomies=0.2)
    weighting, families = choose_weighting(profile, scheme, Notes()), Families.of(profile.trees)
    support, decay = weighting.branches(profile.trees).of_all_nodes()
    cost = -np.log(decay)
    quartets = []
    for family, first in zip(families.trees, families.trees.start, strict=False):
        origin = families.origin[first : first + family.num_nodes].tolist()
        # The root's branch is met twice, and counts once.
        origin = [-1 if old in origin[:node] else old for node, old in enumerate(origin)]
        sure, far = ([0 if old < 0 else each[old] for old in origin] for each in (support, cost))
        far = np.maximum(far - 0.2 * (1 - families.speciation[first : first + len(far)]), 0)
        quartets.append(list(twin.tagged_quartets(family, sure, far, strict)))
    return Quartets(profile, weighting, 1, families, strict), quartets


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("scheme", ["none", "support", "nearby"])
@pytest.mark.parametrize("seed", range(4))
def test_tagged_counts_equal_those_by_enumeration(seed, scheme, rooted):
    objective, quartets = case(seed, scheme, rooted, strict=seed == 0)
    assert objective.genes.resolved == pytest.approx([sum(q[4] for q in each) for each in quartets])
    rng, taxa = random.Random(seed), objective.profile.taxa
    for polytomies in 0.4, 0:
        tree = naive.to_tree(strategies.random_tree(rng, taxa, polytomies))
        expected = [naive_quartets.agreement(tree, each) for each in quartets]
        assert objective.input_scores(tree) == pytest.approx(expected)

    clades, sibling = naive.clades(tree), first_siblings(tree)
    branches = Branches(tree)
    branch, gene, votes, _ = branches.tally(objective.genes)
    assert len(branches.nodes) == len(taxa) - 3
    for row, node in enumerate(branches.nodes):
        b, c = clades[node - 1], clades[sibling[node]]
        sets = clades[node] - b, b, c, set(taxa) - clades[node] - c
        found = np.zeros((len(quartets), 3))
        found[gene[branch == row]] = votes[branch == row]
        assert found == pytest.approx(np.array([naive_quartets.around(sets, q) for q in quartets]))


@pytest.mark.parametrize("rooted", [False, True])
def test_the_search_finds_the_best_tree_for_tagged_quartets(rooted):
    trees = twin.random_families(5, 6 - rooted, 10, num_trees=8).trees
    found = run_on(trees.newick, copies="paralogs", rooted=rooted)
    objective = found.method.objective(found.profile)
    best = max(objective.score(naive.to_tree(each)) for each in naive.all_trees(objective.taxa))
    assert found.score == pytest.approx(best)


def test_a_family_without_copies_counts_as_its_gene_tree():
    profile = naive_quartets.Case(1, "nearby").profile
    weighting = choose_weighting(profile, "nearby", Notes())
    plain, tagged = (Quartets(profile, weighting, 1, f) for f in (None, Families.of(profile.trees)))
    tree = naive.to_tree(strategies.random_tree(random.Random(1), profile.taxa))
    assert tagged.input_scores(tree) == pytest.approx(plain.input_scores(tree))


def test_paralogs_do_not_outvote_speciations():
    assert naive.splits(run_on(BIASED).topology) == TRUTH
    assert naive.splits(run_on(BIASED, copies="individuals").topology) != TRUTH
    found = infer(Newick(BIASED), multi_copy=True, metric="quartet")
    assert naive.splits(found.topology) == TRUTH


@pytest.mark.parametrize("rooted", [False, True])
def test_families_without_conflict_show_none(rooted):
    result = run_on(20 * DOUBLED, rooted=rooted)
    assert result.summary["copies"] == "paralogs"
    assert any("taken as paralogs, because" in line for line in result.notes.remarks)
    assert not any("monophyletic" in line for line in result.notes.warnings)
    assert set(result.branches["q1"]) == {1} and set(result.branches["gCF"]) == {100}
    assert set(result.branches["gN"]) == {20} and result.num_unsupported == 0
    assert set(result.votes["vote"]) == {"supporting"}
    assert "@zhang2020" in result.methods["criterion"]


@pytest.mark.parametrize("rooting", [{}, {"outgroup": ["e", "f"]}, {"rooted": True}])
def test_duplications_stand_on_their_branches(rooting):
    text = 6 * DOUBLED + 2 * "(((((a,a),b),c),d),(e,f));" + "((b,c),(e,f));" + "(e,(f,f));"
    result = pickle.loads(pickle.dumps(run_on(text, copies="paralogs", **rooting)))
    table = result.duplications
    columns = zip(table["duplications"], table["families_present"], strict=True)
    rows = dict(zip(map(frozenset, (c.split(",") for c in table["clade"])), columns, strict=True))
    assert {key: row for key, row in rows.items() if row[0]} == {
        frozenset("abcd"): (6, 9),
        frozenset("a"): (2, 8),
        frozenset("f"): (1, 10),
    }
    assert list(result.sources["duplications"]) == [1] * 8 + [0, 1]


def test_duplications_need_families(tmp_path):
    with pytest.raises(OptionError, match="needs gene families"):
        run_on("((a,b),c,d);").write_duplications(tmp_path / "d.tsv")


def test_concordance_is_the_mean_over_draws_of_one_individual():
    # One of the two individuals of a is beside b, and the other beside c.
    text = 10 * "(((a,b),(a,c)),(d,d),e);" + 10 * "((((a,a),b),c),(d,d),e);"
    result = run_on(text, copies="individuals")
    assert any("monophyletic" in line for line in result.notes.warnings)
    rows = dict(zip(result.branches["clade"], result.branches["gCF"], strict=True))
    assert rows == {"a,b": 75, "d,e": 100}
    assert sorted(result.branches["supporting"]) == [15, 20]


def test_concordance_does_not_shrink_with_more_individuals():
    def factors(each):
        a, b, c, d = (",".join(f"{name}_{k}" for k in range(each)) for name in "abcd")
        tips = (f"({names}):0.3" if each > 1 else names for names in (a, b, c, d))
        tree = Newick("((({},{}):0.5,{}):0.5,{});".format(*tips))
        genes = Newick(simulate(tree=tree, count=600).text)
        results = (command(genes, taxon_pattern="^(.)") for command in (species_tree, infer))
        return [result.branches["gCF"][0] for result in results]

    assert [*factors(1), *factors(4)] == pytest.approx([100 * (1 - 2 / 3 / np.e**0.5)] * 4, abs=5)


@pytest.mark.parametrize("weighting", ["auto", "hybrid", "none"])
def test_jobs_count_families_as_the_run_does(weighting):
    result = run_on(twin.random_families(3).trees.newick, copies="paralogs", weighting=weighting)
    method, profile = result.method.for_jobs(result.profile)
    # Surgery, which the bootstrap does, takes the support off the tips.
    profile = replace(profile, trees=surgery.canonical(profile.trees))
    assert method.objective(profile).score(result.topology) == pytest.approx(result.score)


def test_a_resume_file_of_individuals_is_not_used_for_paralogs(tmp_path):
    jobs = {"bootstrap": 2, "resume": tmp_path / "jobs"}
    run_on(BIASED, copies="individuals", **jobs)
    with pytest.raises((InputError, OptionError), match="resume"):
        run_on(BIASED, **jobs)


@pytest.mark.parametrize("copies", ["individuals", "paralogs"])
@pytest.mark.parametrize("rooted", [False, True])
def test_tiny_trees_and_the_order_of_the_trees_change_nothing(copies, rooted):
    lines = twin.random_families(7, 14, 24, num_trees=6, polytomies=0.2).trees.newick.split()
    tiny = ["(t00,t00);", "(t01,t02);", "(t01,t01,t01,t01);", "(t03);", "(t01,t02,t01);"]
    plain, other = (
        run_on("".join(each), copies=copies, rooted=rooted) for each in (lines, tiny + lines[::-1])
    )
    assert other.topology.key == plain.topology.key
    assert other.score == pytest.approx(plain.score + sum(other.input_scores[:5]))
    for column in "q1", "gCF":
        assert other.branches[column] == pytest.approx(plain.branches[column], nan_ok=True)
    if copies == "paralogs":
        assert (
            sum(other.duplications["duplications"]) == sum(plain.duplications["duplications"]) + 5
        )
