"""`check` against counting by hand."""

import csv
import json
import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive
import strategies
from mlsupertree import InputError, Newick, check, infer
from mlsupertree.diagnostics import coverage
from mlsupertree.diagnostics import occupancy as overlap
from mlsupertree.diagnostics.audit import Audit
from mlsupertree.diagnostics.occupancy import Incidence, OverlapGraph
from mlsupertree.trees.tree import ROOT

INPUTS = Path(__file__).parents[1] / "test-data" / "inputs"


def taxon_sets(profile):
    return [naive.leaves(tree) - {ROOT} for tree in profile.trees]


def measured(profile, seed=1):
    return coverage.coverage(Incidence.of(profile), profile.rooted, seed)


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([3, 80]))
def test_exact_coverage_is_the_share_of_held_subsets(seed, rooted, num_trees):
    missing = 0.4 if num_trees == 3 else 0.7
    profile = strategies.random_profile(seed, 11, num_trees, rooted=rooted, missing=missing)
    taxa, sets = profile.taxa[rooted:], taxon_sets(profile)
    held = {c: any(set(c) <= s for s in sets) for c in combinations(taxa, 4 - rooted)}
    found = measured(profile)
    assert found.exact
    assert found.share == sum(held.values()) / len(held)
    expected = [np.mean([held[c] for c in held if taxon in c]) for taxon in taxa]
    assert found.per_taxon == pytest.approx(expected)


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize(("num_trees", "missing"), [(6, 0.5), (90, 0.6), (70, 0.88)])
def test_sampled_coverage_is_near_the_exact(monkeypatch, rooted, num_trees, missing):
    profile = strategies.random_profile(5, 40, num_trees, rooted=rooted, missing=missing)
    exact = measured(profile)
    monkeypatch.setattr(coverage, "EXACT_WORK", 0)
    monkeypatch.setattr(coverage, "MOST_SAMPLES", 100_000)
    sampled = measured(profile)
    assert not sampled.exact
    assert abs(sampled.share - exact.share) <= 4 * sampled.standard_error < 0.02 * exact.share
    assert sampled.per_taxon == pytest.approx(exact.per_taxon, rel=0.06)
    shuffled = naive.to_profile(random.Random(1).sample(list(profile.trees), num_trees))
    assert measured(shuffled).share == sampled.share


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([3, 70]))
def test_resolved_coverage_is_the_share_that_some_tree_resolves(seed, rooted, num_trees):
    profile = strategies.random_profile(
        seed, 9, num_trees, rooted=rooted, missing=0.4, polytomies=0.6
    )
    sides = [
        (set(side), naive.leaves(tree) - side)
        for tree in profile.trees
        for side in naive.clades(tree)
    ]
    subsets = [{*c, *[ROOT] * rooted} for c in combinations(profile.taxa[rooted:], 4 - rooted)]
    resolved = [any(len(c & a) == len(c & b) == 2 for a, b in sides) for c in subsets]
    found = Audit(profile, 1).resolved
    assert found.share == pytest.approx(np.mean(resolved))
    expected = [
        np.mean(
            [is_resolved for c, is_resolved in zip(subsets, resolved, strict=True) if taxon in c]
        )
        for taxon in profile.taxa[rooted:]
    ]
    assert found.per_taxon == pytest.approx(expected)


@pytest.mark.parametrize("rooted", [False, True])
def test_sampled_resolution_is_near_the_exact(monkeypatch, rooted):
    profile = strategies.random_profile(5, 44, 12, rooted=rooted, missing=0.5, polytomies=0.7)
    exact = Audit(profile, 1).resolved
    monkeypatch.setattr(coverage, "MOST_RESOLVED", 12_000)
    sampled = Audit(profile, 1).resolved
    assert exact.exact and not sampled.exact
    assert abs(sampled.share - exact.share) < 4 * sampled.standard_error < 0.1 * exact.share


def test_one_bush_of_all_taxa_does_not_hide_a_thin_taxon(tmp_path):
    result = check(Newick("((a,b),c,d,e,rare); ((a,b),(c,(d,e))); (a,b,c,d);"))
    assert (result.coverage.share, result.resolved.share) == (1, 8 / 15)
    assert next(iter(result.summary["coverage"]["worst_resolved"].items())) == ("rare", 0.3)
    result.write_report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "rare (30%)" in page and "It is one polytomy." in page
    assert "Red discs" not in page


def test_a_sample_counts_as_one_study():
    sample, other = Newick("((a,b),(c,x));" * 9 + "((a,c),(b,x));"), Newick("((a,b),(c,d));")
    result = check({"sample": sample, "other": other}, one_vote_per="file")
    assert list(result.taxa["trees"]) == [2, 2, 2, 1, 1]
    assert (result.summary["occupancy"], result.summary["num_taxa_in_one_tree"]) == (0.8, 2)
    assert set(result.sources["overlapping_trees"]) == set(result.sources["own_taxa"]) == {1}
    assert len(result.overlap) == 1
    assert "No two studies have the same taxa and topology." in result.notes.remarks


@pytest.mark.parametrize("missing", [0.3, 0.93])
def test_overlap_graph(monkeypatch, missing):
    profile = strategies.random_profile(3, 70, 30, missing=missing)
    sets = taxon_sets(profile)
    shared = {(a, b): len(sets[a] & sets[b]) for a, b in combinations(range(30), 2)}

    def edges():
        graph = OverlapGraph.of(Incidence.of(profile))
        return list(zip(zip(graph.first, graph.second, strict=True), graph.shared, strict=True))

    assert edges() == [(pair, count) for pair, count in shared.items() if count]
    monkeypatch.setattr(overlap, "MOST_PAIRS", 90)
    hubs = set(sorted(range(30), key=lambda tree: -len(sets[tree]))[:3])
    assert edges() == [(pair, count) for pair, count in shared.items() if count and hubs & {*pair}]


def test_tables_of_trees_that_a_search_would_refuse(run):
    Path("t.nwk").write_text(
        "((p,q),(r,a));\n((a:1,b:2)90:1,c:1,(d:1,e:1)80:1);\n((b:2,a:1)90:1,(e:1,d:1)80:1,c:1);\n"
        "((a,b)0.7,c,d,f);\n(z,a,b);\n((a,b),c,(d,e));\n"
    )
    tables = ["--taxa", "taxa", "--sources", "sources", "--overlap", "overlap"]
    result = run("check", "t.nwk", *tables, "--summary", "s", "--report", "r")
    assert result.exit_code == 0
    assert len(result.stdout.splitlines()) == 6
    for words in (
        "2 groups",
        "t_3 = t_2",
        "No tree can place 1 taxon",
        "5 taxa are in only one tree",
    ):
        assert words in result.stderr

    def column(path, name):
        return [row[name] for row in csv.DictReader(Path(path).open(), delimiter="\t")]

    assert column("taxa", "trees") == list("6544311111")
    assert column("taxa", "only_tree") == [""] * 5 + ["t_4", "t_1", "t_1", "t_1", "t_5"]
    assert column("taxa", "placeable") == ["yes"] * 9 + ["no"]
    assert column("sources", "group") == ["2", "1", "1", "1", "", "1"]
    assert column("sources", "resolution") == ["1", "1", "1", "0.5", "", "1"]
    assert column("sources", "overlapping_trees") == list("044444")
    assert column("sources", "largest_overlap") == list("155425")
    assert column("sources", "own_taxa") == list("300110")
    assert column("sources", "support_scale") == ["none", "0-100", "0-100", "0-1", "none", "none"]
    assert column("sources", "same_topology_as") == ["", "", "t_2", "", "", "t_2"]
    assert column("sources", "identical_to") == ["", "", "t_2", "", "", ""]
    assert len(column("overlap", "shared_taxa")) == 15
    summary = json.loads(Path("s").read_text())
    assert summary["coverage"]["share"] == 10 / 210
    assert (summary["num_groups"], summary["unplaceable_taxa"]) == (2, ["z"])


@pytest.mark.parametrize(
    ("one", "other", "difference"),
    [
        ("Parus_major", "parus-major", "case, accents or punctuation"),
        ("Belmix_mulleri", "Belmix_müllerí", "case, accents or punctuation"),
        ("Corvel_albus", "Corvel_alba", "Latin ending"),
        ("Corvel_ruba", "Corvel_rubra", "one letter"),
        ("Corvel_rubra", "Corvel_rbura", "one letter"),
        ("Corvel_rubra", "Korvel_rubra", "one letter"),
        ("Corvel_rubra_AB1234", "Corvel_rubra", "a suffix"),
        ("Corvel_rubra", "Corvel_nigra", None),
        ("Corvel_rubra", "Orvel_rubras", None),
        ("strain_12", "strain_13", None),
        ("bin_1_12", "bin_11_2", None),
        ("HSAP", "HSAQ", None),
    ],
)
def test_similar_names(one, other, difference):
    trees = f"((a,b),(c,{one})); ((a,b),(c,{other})); ((a,c),(b,{other}));"
    rows = [tuple(row.values())[:3] for row in check(Newick(trees)).similar_names.rows()]
    assert rows == ([(one, other, difference)] if difference else [])
    assert not len(check(Newick(f"{trees} ((a,{one}),(b,{other}));")).similar_names)


def test_similar_names_are_a_rename_table(run):
    run("check", INPUTS / "synonyms.nwk", "--similar-names", "names")
    trees, root = INPUTS / "synonyms.nwk", {"outgroup": "MRP_Outgroup"}
    assert "Corvel_rubr" in infer(trees, **root).taxa
    assert "Corvel_rubr" not in infer(trees, rename="names", **root).taxa


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mixed_support_scales.nwk", {"min_support": 50}),
        ("paup_weights.tre", {}),
        ("quoted_names.nwk", {}),
        ("synonyms.nwk", {"rename": {"Corvel_rubr": "Corvel_rubra", "MRP_Outgroup": ""}}),
        ("rooted_binary.nwk", {"rooted": True}),
    ],
)
def test_cleaned_trees_need_no_options(name, options):
    cleaned = Newick(check(INPUTS / name, **options).newick)
    direct, again = infer(INPUTS / name, **options), infer(cleaned, rooted="rooted" in options)
    assert (again.newick, again.score) == (direct.newick, direct.score)


@pytest.mark.parametrize(
    "text", ["(a,b);", "(a,b,c,d,e);", "((a,b),(c,d));", "[&W 0] ((a,b),(c,e)); ((a,a),(b,(c,d)));"]
)
@pytest.mark.parametrize("rooted", [False, True])
def test_tiny_inputs_are_described(tmp_path, text, rooted):
    result = check(Newick(text), rooted=rooted, multi_copy=True)
    result.write_report(tmp_path / "r.html")
    assert (
        next(text for text in result.notes.remarks if "occupancy" in text)
        in (tmp_path / "r.html").read_text()
    )
    assert len(result.sources) == text.count(";")


def test_trees_that_all_weigh_nothing_are_refused():
    with pytest.raises(InputError, match="weight"):
        check(Newick("[&W 0] ((a,b),(c,d));"))


@pytest.mark.parametrize("rooted", [False, True])
def test_trees_that_other_programs_would_refuse_or_miscount_are_not_written(rooted):
    text = "(x,(y,z)); (a,(x,y)); [&W 0] ((a,c),(b,d)); (a,(b,x)); ((a,b),(c,d));"
    result = check(Newick(text), rooted=rooted, rename=dict.fromkeys("xyz", ""))
    assert result.newick == ("((a,b),(c,d));\n" if rooted else "(a,b,(c,d));\n")
    assert result.sources["line"][-1] == 1
    assert "leave out 4 trees" in result.notes.warnings[-1]
    assert check(Newick("(a,b);")).newick == ""
