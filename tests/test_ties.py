import json
import random
from functools import cache
from itertools import combinations
from pathlib import Path

import pytest

import naive
from mlsupertree import Newick, SupertreeError, infer, species_tree
from mlsupertree.commands.analysis import Analysis
from mlsupertree.methods.rf import majority
from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.monitor import Monitor
from mlsupertree.options import complete
from mlsupertree.search.engine import Found, SearchOptions, search
from mlsupertree.trees.surgery import as_forest
from mlsupertree.trees.tree import Forest
from mlsupertree.uncertainty.unstable import unstable_groups
from strategies import names, perturbed, random_profile, random_sources, random_tree

# The second tree leaves `a` free to sit anywhere beside or among b, c, d and e.
LOOSE = "(((b,c),(d,e)),((f,g),(h,i)),((j,k),(l,(m,n))));\n((a,b),f,j);\n"
# Under MRP two trees tie, and every way between them leads through longer ones.
ISLANDS = "((((B,E),F),A),(C,D));\n(((D,F),(B,(C,E))),A);\n"


def split_sets(trees):
    return {frozenset(naive.splits(tree)) for tree in trees}


@pytest.mark.parametrize("criterion", ["ml", "mrp"])
@pytest.mark.parametrize("seed", range(8))
def test_exact_ties_are_those_of_brute_force(seed, criterion):
    rooted = seed % 2 == 1
    taxa = names(7 - rooted, rooted)
    sources = random_sources(random.Random(seed), taxa, 4, missing=0.25)
    options = {"rooted": rooted, "criterion": criterion}
    measure = naive.rf if criterion == "ml" else naive.parsimony
    result = infer(naive.newick(sources), ties=True, **options)
    scores = {t: sum(measure(t, source) for source in sources) for t in naive.all_trees(taxa)}
    best = split_sets(tree for tree, value in scores.items() if value == result.score)
    assert result.ties.count == len(result.ties.trees) == len(best)
    assert split_sets(result.ties.trees) == best
    assert naive.splits(result.ties.trees[0]) == naive.splits(result.topology)
    few = infer(naive.newick(sources), max_ties=1, **options).ties
    assert (few.count, len(few.trees)) == (len(best), 1)
    assert naive.splits(few.consensus) == frozenset.intersection(*best)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "mrp"},
        {"metric": "quartet"},
        {"metric": "spr", "effort": 0.01},
        {"exact_likelihood": True},
    ],
)
def test_a_sample_of_ties_names_the_loose_taxon(options):
    result = infer(Newick(LOOSE), ties=True, threads=1, **options)
    assert (result.ties.count, len(split_sets(result.ties.trees))) == (None, 7)
    assert {result.method.objective(result.profile).score(tree) for tree in result.ties.trees} == {
        result.score
    }
    assert result.summary["ties"]["unstable_taxa"] == ["a"]


@pytest.mark.parametrize("seed", range(4))
def test_the_shortest_trees_under_weights_and_a_constraint_are_those_of_brute_force(seed):
    rng, taxa = random.Random(seed), names(7)
    sources = random_sources(rng, taxa, 60 if seed else 2)  # More splits than fit in one word.
    weights = [rng.randint(1, 2) for _ in sources]
    bound = random_tree(rng, rng.sample(taxa, 5))
    given = {"weights": weights, "constraint": naive.newick([bound]), "criterion": "mrp"}
    result = infer(naive.newick(sources), ties=True, effort=0, **given)
    allowed = [naive.to_tree(t) for t in naive.all_trees(taxa) if not naive.rf(t, bound)]
    scores = list(map(result.method.objective(result.profile).score, allowed))
    best = [tree for tree, score in zip(allowed, scores, strict=True) if score == min(scores)]
    assert (result.score, result.ties.count) == (min(scores), len(best))
    assert split_sets(result.ties.trees) == split_sets(best)
    assert result.summary["exact"]


@pytest.mark.parametrize("seed", range(3))
def test_a_walk_reaches_another_island_of_ties(seed):
    small = infer(Newick(ISLANDS), criterion="mrp", ties=True)
    assert small.ties.count == 2
    clade = naive.text(random_tree(random.Random(seed), names(30)))[:-1]
    large = infer(Newick(ISLANDS.replace("A", clade)), criterion="mrp", ties=True, seed=seed)
    assert (large.ties.count, len(large.ties.trees)) == (None, 2)
    assert (large.ties.share < 1).sum() == (small.ties.share < 1).sum()


@pytest.mark.parametrize("options", [{"exact_likelihood": True}, {"criterion": "mrl"}])
def test_on_few_taxa_a_whole_tree_criterion_scores_every_tree(options):
    result = infer(Newick(ISLANDS), ties=True, **options)
    every = [naive.to_tree(tree) for tree in naive.all_trees("ABCDEF")]
    objective = result.method.objective(result.profile)
    top = objective.score(result.topology)
    best = [tree for tree in every if objective.score(tree) > top - 1e-7]
    assert split_sets(result.ties.trees) == split_sets(best)


def test_the_consensus_is_not_that_of_a_short_list():
    result = infer(Newick(LOOSE), max_ties=1)
    assert (len(result.ties.trees), len(naive.splits(result.consensus))) == (1, 8)


@pytest.mark.parametrize("metric", ["rf", "spr"])
def test_a_stopped_walk_vouches_for_no_branch(metric):
    monitor = Monitor()
    monitor.stop()
    result = infer(Newick(LOOSE), ties=True, metric=metric, monitor=monitor)
    assert not naive.splits(result.consensus)
    assert not result.summary["ties"]["finished"]
    assert any("search for equally good trees was cut" in w for w in result.summary["warnings"])


def test_ties_obey_the_constraint():
    result = species_tree(Newick(LOOSE), ties=True, constraint=Newick("((a,b),d,f);"))
    assert len(result.ties.trees) == 3


def test_a_better_tree_among_the_ties_becomes_the_result(monkeypatch):
    real = Analysis._search
    poor = naive.to_tree(random_tree(random.Random(1), tuple("abcdefghijklmn")))
    monkeypatch.setattr(
        Analysis, "_search", lambda s, start: real(s, start) if start else Found(poor)
    )
    result = infer(Newick(LOOSE), ties=True)
    assert (result.score, len(result.ties.trees)) == (0, 7)


def test_the_files(run):
    Path("in.nwk").write_text(LOOSE)
    files = "--tied-trees", "t.nwk", "--consensus", "c.nwk", "--unstable", "u.tsv"
    done = run("infer", "in.nwk", *files, "--summary", "s.json", "--outgroup", "n")
    assert "sample of 7" in done.stderr
    assert len(set(Path("t.nwk").read_text().split())) == 7
    assert "n" in naive.nested(Path("c.nwk").read_text())
    assert len(naive.splits(Path("c.nwk").read_text())) == 8
    assert Path("u.tsv").read_text() == "taxon\tgroup\tgroup_size\na\t1\t1\n"
    assert json.loads(Path("s.json").read_text())["ties"]["sample"] is True


@pytest.mark.parametrize("seed", range(12))
def test_the_trees_agree_without_the_unstable_taxa(seed):
    rng = random.Random(seed)
    taxa = names(25, seed % 2 == 1)
    first = naive.canonical(random_tree(rng, taxa))
    trees = [first, *(perturbed(rng, first, 1) for _ in range(rng.choice([1, 3, 60])))]
    trees = [tree for tree in trees if len(naive.splits(tree)) == len(taxa) - 3]
    groups = unstable_groups(Forest.of([naive.to_tree(tree) for tree in trees]))
    stable = set(taxa) - {taxa[taxon] for group in groups for taxon in group}
    assert len(split_sets(naive.restrict(tree, stable) for tree in trees)) == 1
    assert seed % 2 == 0 or taxa[0] in stable


@cache
def all_split_sets(taxa):
    binary = split_sets(naive.all_trees(taxa))
    return {frozenset(p) for s in binary for k in range(len(s) + 1) for p in combinations(s, k)}


@pytest.mark.parametrize("seed", range(10))
def test_majority_minus_against_every_tree(seed, monkeypatch):
    sampling = {"missing": seed % 5 / 12, "polytomies": 0.1, "moves": 1}
    truth = random_tree(random.Random(seed), names(6))
    profile = random_profile(seed, 6, 6, weighted=seed > 4, truth=truth, **sampling)
    scores = {
        splits: naive.total(naive.rf, naive.from_splits(profile.taxa, splits), profile)
        for splits in all_split_sets(profile.taxa)
    }
    least = min(scores.values())
    expected = frozenset.intersection(*(key for key, value in scores.items() if value == least))
    start = as_forest(search(RobinsonFoulds(profile), complete(SearchOptions, {})).tree)
    found = majority.majority_minus(profile, start, Monitor())
    assert (naive.splits(found.tree), found.exact) == (expected, True)
    if (profile.trees.num_tips < 6).any():
        assert found.score == least
        monkeypatch.setattr(majority, "MAX_TAXA", 0)
        guess = majority.majority_minus(profile, start, Monitor())
        assert guess.score >= least and not guess.exact
        assert seed == 9 or naive.splits(guess.tree) == expected  # The heuristic misses that one.


@pytest.mark.parametrize("extra", ["", "((a,b),c,d);", "(a,b,(f,(g,(h,(i,(j,(k,(l,(m,n)))))))));"])
def test_majority_minus_has_the_split_that_the_binary_median_lacks(extra):
    trees = Newick(
        2 * "((a,(b,e)),(c,d),f);"
        + "(a,((b,(d,e)),c),f);(((a,b),(d,e)),c,f);((a,(b,c)),(d,e),f);"
        + extra
    )
    result = infer(trees, consensus_method="majority-minus")
    de = frozenset([frozenset("de"), frozenset("abcf")])
    assert de in naive.splits(naive.restrict(result.consensus, set("abcdef")))
    assert extra or de not in naive.splits(result.topology)
    with pytest.raises(SupertreeError, match="`consensus_method`"):
        infer(trees, consensus_method="majority-minus", criterion="mrp")


@pytest.mark.parametrize("metric", ["nni", "spr", "tbr"])
@pytest.mark.parametrize("seed", range(3))
def test_trying_every_tree_counts_the_ties_exactly(metric, seed):
    trees = naive.newick(random_sources(random.Random(seed), names(6), 3, missing=0.1))
    result = infer(trees, metric=metric, weights=[0.1, 0.2, 0.3], ties=True, threads=1)
    every = [naive.to_tree(tree) for tree in naive.all_trees(names(6))]
    best = [
        tree
        for tree in every
        if result.method.objective(result.profile).score(tree) < result.score + 1e-9
    ]
    assert result.ties.count == len(best)
    assert split_sets(result.ties.trees) == split_sets(best)
    assert naive.rf(result.ties.trees[0], result.topology) == 0
    assert naive.splits(result.consensus) == frozenset.intersection(*split_sets(best))


def test_a_lone_best_tree_is_called_so():
    result = infer(Newick("((a,b),c,(d,e));"), metric="tbr", ties=True)
    assert "No other tree scores as well." in result.notes.remarks


def test_mrl_ties_differ_only_by_the_noise_of_their_fits():
    trees = Newick("[&W 1] (a,b,((c,d),e)); [&W 0.1] (a,(c,e),d);")
    result = infer(trees, criterion="mrl", ties=True)
    scores = [
        result.method.objective(result.profile).score(naive.to_tree(tree))
        for tree in naive.all_trees("abcde")
    ]
    assert len(result.ties.trees) == sum(score > result.score - 1e-6 for score in scores) == 3


def test_the_walk_in_a_huge_polytomy_is_short_and_still_leaves_only_its_one_split():
    star = f"((t0,t1),{','.join(f't{i}' for i in range(2, 150))});"
    result = infer(Newick(star), max_ties=20, effort=0)
    assert result.score == 146 and (result.consensus.taxon < 0).sum() == 2
