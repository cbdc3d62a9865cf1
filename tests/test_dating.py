"""Dated source trees and calibrations, through the library and the command."""

import math
import pickle
import random
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas
import pytest

from mlsupertree import Newick, SupertreeError, infer, read_trees, restrict, score, species_tree
from mlsupertree.simulation.trees import yule_tree
from mlsupertree.trees import surgery
from mlsupertree.trees.sums import root_sums
from mlsupertree.trees.tree import Forest

EXAMPLES = Path(__file__).parents[1] / "examples"
DATED, STUDIES = EXAMPLES / "dated.nwk", EXAMPLES / "studies.nwk"
SIX = "((((a:3,b:3):7,c:10):15,(d:12,e:12):13):35,f:60);"
CLOCK = "((((a:.03,b:.03):.07,c:.1):.15,(d:.12,e:.12):.13):.35,f:.6);"


def one(text):
    return next(iter(read_trees(Newick(text)).values()))


def ages(tree):
    """By the tips of each clade, joined; from the lengths alone."""
    depth = root_sums(tree, tree.length)
    below = [[tree.taxa[taxon]] if taxon >= 0 else [] for taxon in tree.taxon]
    for node, parent in enumerate(tree.parent[:-1]):
        below[parent] += below[node]
    return {"".join(sorted(tips)): depth.max() - d for tips, d in zip(below, depth, strict=True)}


def written(result):
    return ages(one(result.newick))


def timed(tree, age):
    return replace(tree, length=np.append((age[tree.parent] - age)[:-1], np.nan))


def scaled(text, factor):
    return re.sub(r":([\d.]+)", lambda m: f":{float(m[1]) * factor:.10g}", text)


def dated(text, **options):
    return infer(Newick(text), rooted=True, **options)


@pytest.mark.parametrize("rooted", [True, False])
def test_one_chronogram_comes_back_unchanged(rooted):
    result = infer(Newick(SIX), rooted=rooted)
    assert result.rooted and written(result) == pytest.approx(ages(one(SIX)))
    assert sorted(result.tree.node_columns["age"]) == pytest.approx([0] * 6 + [3, 10, 12, 25, 60])


def test_pieces_of_a_chronogram_give_its_ages_and_root_the_search():
    pieces = "".join(restrict(Newick(SIX), [*taxa]).newick for taxa in ("abcf", "acde", "bdef"))
    result = infer(Newick(pieces))
    assert result.options["rooted"] and written(result) == pytest.approx(ages(one(SIX)))
    assert not infer(Newick(pieces), dates="no").rooted
    assert written(infer(Newick(pieces), outgroup="f")) == pytest.approx(ages(one(SIX)))


@pytest.mark.parametrize(
    ("outgroup", "wrong"), [("f", False), ("a,b,c,d,e", False), ("d,e", True), ("c", True)]
)
@pytest.mark.parametrize("root", [26, 60])
def test_an_outgroup_that_the_dates_contradict_is_pointed_out(root, outgroup, wrong):
    tree = f"((((a:3,b:3):7,c:10):15,(d:12,e:12):13):{root - 25},f:{root});"
    warnings = infer(Newick(tree), outgroup=outgroup).notes.warnings
    assert any("not rooted on the --outgroup" in text for text in warnings) == wrong


def test_one_misplaced_taxon_in_each_tree_does_not_move_the_root():
    half = "(((x0:1,x1:1):1,(x2:1,x3:1):1):1,((x4:1,x5:1):1,(x6:1,x7:1):1):1):2.5"
    whole, texts = f"({half.replace('x', 'a')},{half.replace('x', 'b')});", []
    for moved, host in product(range(8), range(0, 8, 2)):
        rest = restrict(Newick(whole), set(one(whole).taxa) - {f"a{moved}"}).newick
        texts.append(rest.replace(f"b{host}:1", f"(b{host}:.5,a{moved}:.5):.5"))
    assert written(infer(Newick("".join(texts)))) == pytest.approx(ages(one(whole)), abs=0.02)
    half = [f"b{tip}" for tip in range(8)]
    assert "--outgroup" not in str(infer(Newick("".join(texts)), outgroup=half).notes.warnings)


def test_a_calibration_error_is_shared_by_the_whole_study():
    older = scaled("(((a:3,b:3):7,c:10):15,((d:4,x:4):8,e:12):13);", 1.21)
    found = written(dated(SIX + older))
    assert found["abc"] == pytest.approx(11, rel=0.02)
    assert found["dx"] == pytest.approx(4.4, rel=0.03)  # Only the older study has it.
    assert written(dated(SIX + older, weights=[1, 1e-3]))["abc"] == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("factor", [1 / 25, 4, 1e6, 0.01, 0.001])
def test_a_tree_in_another_unit_lends_its_shape(factor):
    other = scaled("(((a:3,b:3):7,c:10):15,((d:4,x:4):8,e:12):13);", factor)
    result = dated(SIX + other + restrict(Newick(SIX), [*"acdf"]).newick)
    assert written(result)["dx"] == pytest.approx(4, rel=1e-3)
    assert list(result.sources["dated"]) == ["yes", "relative", "yes"]


def test_a_relative_tree_that_shares_no_node_keeps_its_shape():
    found = written(dated(SIX + "(((a:.1,x:.1):.4,y:.5):.5,z:1); ((((a,x),y),z),b);"))
    assert found["axyz"] < found["abxyz"] == pytest.approx(3)
    assert [found[c] / found["axyz"] for c in ("ax", "axy")] == pytest.approx([0.1, 0.5], rel=0.01)


def test_trees_in_relative_time_give_a_root_of_age_1():
    result = dated(scaled(SIX, 1 / 60) + scaled("(((a:3,b:3):7,c:10):15,(d:4,x:4):21);", 1 / 25))
    assert [written(result)[c] for c in ("abcdefx", "dx")] == pytest.approx([1, 4 / 60], rel=1e-3)
    assert result.summary["length_units"] == "relative time"


@pytest.mark.parametrize("rooted", [True, False])
@pytest.mark.parametrize("tip", ["c:10", "f:60"])
def test_an_extinct_tip_keeps_its_age(rooted, tip):
    text = SIX.replace(tip, tip[:2] + "4")
    result = infer(Newick(text + "((a,b),(d,x),f);"), rooted=rooted)
    assert written(result)[tip[0]] == pytest.approx(int(tip[2:]) - 4)
    assert result.summary["dating"]["extinct_taxa"] == [tip[0]]


@pytest.mark.parametrize("pattern", ["%.1f", "%.2f", "%.3g", "%.6g"])
def test_rounding_makes_no_tip_extinct(pattern):
    tree = yule_tree(60, 3)
    tree = replace(tree, length=tree.length * 17)
    result = dated(re.sub(r":([\d.e-]+)", lambda m: ":" + pattern % float(m[1]), tree.newick))
    true = ages(tree)
    assert result.summary["dating"]["extinct_taxa"] == []
    assert all(abs(age - true[c]) < 0.3 for c, age in written(result).items() if c in true)


def test_unrooting_and_collapsing_keep_the_ages():
    assert written(infer(Newick(surgery.canonical(one(SIX)).newick))) == pytest.approx(
        ages(one(SIX))
    )
    weak = SIX.replace(":7,", "10:7,").replace(":15,", "99:15,") + "((a,b),c);"
    found = written(dated(weak, min_support=50))
    assert [found["abc"], found["abcde"]] == pytest.approx([10, 25])


def test_a_polytomy_dates_only_its_oldest_node():
    found = written(dated("((a:10,b:10,c:10):15,d:25);" + SIX))
    assert found["ab"] == pytest.approx(3)


def test_a_group_at_a_tip_says_nothing_of_its_members():
    result = dated(SIX + "((a,b),(x,y));", rename={"e": ["x", "y"]})
    assert written(result)["dxy"] == pytest.approx(12) and 1 < written(result)["xy"] < 12


def test_a_misplaced_taxon_bends_no_other_age():
    wrong = "(((((a:3,b:3):7,c:10):15,(d:12,e:12):13):35,f:60),x);"
    result = score(Newick(SIX + "(((a:1,x:1):2,b:3):7,c:10);"), Newick(wrong), rooted=True)
    assert [written(result)[c] for c in ("ab", "abc")] == pytest.approx([3, 10], rel=0.05)


@pytest.mark.parametrize(
    "text",
    [
        CLOCK,
        CLOCK + CLOCK + scaled(CLOCK, 2),
        "((a:1,b:1):1,(c:1,d:1):1);",
        "((((((a:1,b:1):1,c:2):1,d:3):1,e:4):1,(f:1,g:1):4):1,h:6);",
        "((((a:3,b:3):7,c:14):15,(d:9,e:12):13):35,f:20);",
        "((((a:.01,b:.01):.02,c:.033):.01,(d:.02,e:.021):.018):3,f:3.04);",
    ],
)
def test_other_lengths_are_not_dates(text):
    result = dated(text)
    assert result.ages is None and result.summary["lengths_fitted"]
    with pytest.raises(SupertreeError, match="no ages"):
        result.write_ages("unwritten.tsv")


def test_a_level_tree_among_many_of_its_kind_is_chance():
    steps = "((((a:3,b:4):7,c:14):15,(d:9,e:12):13):35,f:20);"
    assert dated(SIX + 4 * steps).ages is None
    assert dated(SIX + 4 * scaled(steps, 0.001)).ages is not None


def test_gene_trees_are_dated_only_on_request():
    assert species_tree(Newick(SIX + scaled(SIX, 1.2))).ages is None
    assert written(dated(CLOCK, dates="yes"))["ab"] == pytest.approx(0.03)
    assert score(Newick(SIX), Newick(CLOCK), keep_lengths=True).ages is None


def test_a_phylogram_places_an_undated_node_and_moves_no_other():
    found = written(dated(SIX + "(((a:.3,b:.2):.5,c:.9):1,((d:.11,x:.09):1.1,e:1.2):1);"))
    assert found["dx"] == pytest.approx(1, rel=0.15) and found["ab"] == pytest.approx(3)


def test_many_undated_species_do_not_move_a_dated_node():
    ladder = "(" * 60 + "a" + "".join(f",t{i})" for i in range(60))
    table = dated(SIX + f"({ladder},b);").ages
    row = next(row for row in table if row["clade_size"] == 62)
    assert row["age"] == pytest.approx(3) and 1.5 < row["lower"] < 3 < row["upper"] < 6


def test_a_sample_of_one_study_has_one_vote(tmp_path):
    draws = [scaled(SIX, 1.21 * factor) for factor in (0.9, 1.1) * 10]
    (tmp_path / "sample.nwk").write_text("\n".join(draws))
    (tmp_path / "other.nwk").write_text(SIX)
    result = infer(tmp_path, rooted=True, one_vote_per="file")
    assert 10 < written(result)["abc"] < 11.3 and max(result.ages["sources"]) == 2


def test_the_order_of_the_source_trees_changes_nothing():
    lines = DATED.read_text().split()
    first, second = (dated("".join(each)) for each in (lines, lines[::-1]))
    assert first.newick == second.newick
    assert list(first.ages["upper"]) == list(pickle.loads(pickle.dumps(second)).ages["upper"])


def test_score_dates_a_tree_with_polytomies():
    found = written(score(Newick(SIX), Newick("(((a,b,c),(d,e)),f);"), rooted=True))
    assert found == pytest.approx({c: a for c, a in ages(one(SIX)).items() if c != "ab"})


def test_the_table_has_the_sources_own_ages():
    result = infer(DATED, rooted=True)
    table, branches = result.ages, {row["branch"]: row for row in result.branches}
    root = next(iter(table))
    assert root["source_ages"].startswith("dated_1=72.6; dated_2=55.9; dated_3=52.6")
    assert (root["youngest"], root["oldest"], root["sources"]) == pytest.approx((52.6, 72.6, 4))
    for row in list(table)[1:]:
        clade = branches[row["branch"]]["clade"].split(",")
        assert row["age"] == pytest.approx(written(result)["".join(sorted(clade))])
        assert row["lower"] < row["age"] < row["upper"]
        assert {row["taxon_a"], row["taxon_b"]} <= set(clade)


def test_intervals_hold_simulated_ages():
    held = []
    for seed in range(6):
        rng, tree = np.random.RandomState(seed), yule_tree(60, seed)
        tree, texts = replace(tree, length=tree.length * 15), []
        for index in range(10):
            part = surgery.restrict(tree, rng.rand(60) < 0.25, keep_root=True)
            age = np.array([*ages(part).values()]) * (part.taxon < 0)
            age *= np.exp(0.12 * rng.randn() + 0.08 * rng.randn(len(age)))
            for node in range(len(age) - 2, -1, -1):
                age[node] = min(age[node], 0.99 * age[part.parent[node]])
            texts.append(timed(part, age * (1 if index % 2 else np.nan)).newick)
        result = score(Newick("".join(texts)), tree, rooted=True, metric="triplet")
        true = np.array([*ages(restrict(tree, result.taxa)).values()])
        lower, upper = result.dating.intervals
        held += [*((lower <= true) & (true <= upper))[result.tree.taxon < 0]]
    assert 0.88 < np.mean(held) < 0.995


@pytest.mark.parametrize(
    ("trees", "options"),
    [
        (DATED, {"rooted": True}),
        (DATED, {}),
        (STUDIES, {"outgroup": "Outgroup", "calibrations": EXAMPLES / "calibrations.tsv"}),
    ],
)
def test_samples_have_drawn_ages(trees, options):
    result = infer(trees, **options)
    samples = result.dating.sample(Forest.of([result.topology] * 40), 1)
    drawn = [ages(one(line)) for line in samples.newick.split()]
    for clade, age in written(result).items():
        values = np.array([each[clade] for each in drawn])
        if clade in result.taxa:
            assert np.abs(values).max() < 1e-9
        else:
            assert values.std() > 0.02 * age and np.median(values) == pytest.approx(age, rel=0.3)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_ape_finds_the_trees_ultrametric():
    result = infer(DATED)
    text = result.newick + result.dating.sample(Forest.of([result.topology] * 3), 1).newick
    code = (
        'if (!requireNamespace("ape")) quit(status=9); t <- ape::read.tree(file("stdin")); '
        "cat(sapply(t, function(x) ape::is.ultrametric(x) && ape::is.rooted(x)))"
    )
    done = subprocess.run(["Rscript", "-e", code], input=text, capture_output=True, text=True)
    if done.returncode == 9:
        pytest.skip("needs ape")
    assert done.stdout.split() == ["TRUE"] * 4


def test_plots_have_a_time_axis(run):
    outputs = "--plot", "a.svg", "--phylogram", "b.svg", "--report", "c.html"
    assert run("infer", DATED, "--rooted", *outputs).exit_code == 0
    plot, phylogram, report = (Path(name).read_text() for name in outputs[1::2])
    assert all("Time before the present" in text for text in (plot, phylogram, report))
    assert ">50<" in plot and "95% intervals" in phylogram and "95% intervals" not in plot
    assert "fitted to 4 dated source trees" in report


def test_one_calibration_scales_a_clock_tree():
    result = dated(CLOCK, calibrations=[("a", "c", 20)])
    assert written(result) == pytest.approx(ages(one(scaled(SIX, 2))))


def test_bounds_that_hold_change_nothing_and_others_move_their_neighbours():
    assert dated(SIX, calibrations=[("a", "c", 5, 30)]).newick == dated(SIX).newick
    found = written(dated(SIX, calibrations=[("a", "c", 15, None)]))
    assert [found["abc"], found["ab"]] == pytest.approx([15, 4.5]) and 25 < found["abcde"] < 37.5


def test_calibrations_date_a_bare_tree_a_fossil_and_a_species_tree():
    found = written(dated("((((a,b),c),(d,e)),f);", calibrations=[("a,f", 60), ("c", 20)]))
    assert (found["abcdef"], found["c"]) == pytest.approx((60, 20)) and found["abc"] > 20
    result = species_tree(Newick(CLOCK * 3), outgroup="f", calibrations={"a,d": 25})
    assert written(result)["ab"] == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize(
    "table",
    [
        "clade\tmin\tmax\nAa_x,Bb_x\t20\t20\n",
        "Aa_x Bb_x 20\n",
        "Aa x,Bb x,20,20\r\n",
        "Aa;Bb_x;20,0\n",
        "# From fossils\nname,tip1,tip2,min_age,max_age,reference\nAb,Aa_y,Bb_x,19,21,Smith 2001\n",
        "Node\tTaxon A\tTaxon B\tAge (Ma)\nAb\tAa_y\tBb_x\t20 Ma\n",
        'Ab,Aa_y,Bb_x,19-21\n"Aa_x, Cc_x",NA,500\n',
        "Aa_x\tBb_x\t>20\nAa_x\tBb_x\t\t20\tsome note\n",
        "Aa\t6\n",
        pandas.DataFrame({"clade": ["Aa", "Aa + Bb_x"], "min": [6, None], "max": [6, 90]}),
    ],
)
def test_tables_of_calibrations_as_people_write_them(table, tmp_path):
    if isinstance(table, str):
        (tmp_path / "table").write_text(table, newline="")
        table = tmp_path / "table"
    text = "(((Aa_x:.03,Aa_y:.03):.07,Bb_x:.1):.15,Cc_x:.25);"
    assert dated(text, calibrations=table).summary["dating"]["root_age"] == pytest.approx(50)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "zebra", 5)], "no taxon is called zebra"),
        ([("a", "b", 9, 5)], "least age is above"),
        ([("a", "b", -5)], "not an age"),
        ([("a", "b")], "no age"),
        ([("a", "b", 0)], "older than 0"),
        ([("a", "a", 5)], "needs two taxa"),
        ([("a", "b", "1,500")], "decimals or thousands"),
        ([("a", "b", 5, None)], "or a greatest age"),
        ([("a", "b", 50), ("a", "c", 20)], r"a \+ b at least 50 old, and a \+ c at most 20"),
    ],
)
def test_bad_calibrations_are_errors(rows, message):
    with pytest.raises(SupertreeError, match=message):
        dated(CLOCK, calibrations=rows)


def test_calibrations_name_the_groups_of_a_taxonomy_and_warn_of_broken_ones():
    ranks = Newick("(((a,b)Ab,(c,d)Cd,e)In,f);")
    result = dated(CLOCK, taxonomy=ranks, calibrations={"Ab": 3, "Cd": "<99"})
    assert written(result)["ab"] == pytest.approx(3) and "Ab" in list(result.ages["name"])
    assert any("Cd (with 3 others)" in text for text in result.notes.warnings)


def test_calibrations_need_a_root():
    with pytest.raises(SupertreeError, match="need a root"):
        infer(Newick(CLOCK), calibrations=[("a", "b", 5)])


@pytest.mark.parametrize("seed", range(40))
def test_any_mixture_gives_ordered_ages_within_their_bounds(seed):
    """The scored tree is unrelated to half of the source trees."""
    rng, size = random.Random(seed), 5 + seed % 12
    true = yule_tree(size, seed)
    true, texts = replace(true, length=true.length * 20), []
    for _ in range(rng.randint(1, 6)):
        tree = rng.choice([true, yule_tree(size, rng.randrange(999))])
        part = restrict(tree, rng.sample(true.taxa, rng.randint(3, size)))
        length = part.length * rng.choice([1, 1, 1, 20, 1e6, 0.02, np.nan])
        length *= [rng.choice([1] * 12 + [0, rng.random()]) for _ in length]
        texts.append(replace(part, length=length).newick)
    texts.append(replace(true, length=true.length * np.nan).newick)
    rows, true_ages = [], ages(true)
    for pair in rng.sample([*combinations(true.taxa, 2)], rng.randint(1, 5)):
        age = min(age for clade, age in true_ages.items() if all(tip in clade for tip in pair))
        open_ended = rows and rng.random() < 0.5
        rows.append((*pair, age * rng.choice([1, 0.7]), math.inf if open_ended else age))
    rooting = {"rooted": True} if seed % 2 else {"outgroup": first_clade(true)}
    result = score(Newick("".join(texts)), true, metric="quartet", calibrations=rows, **rooting)
    for tree in result.tree, *result.dating.sample(Forest.of([result.topology] * 3), seed):
        age = dict(zip(ages(tree), tree.node_columns["age"], strict=True))
        assert (tree.length[:-1] >= 0).all()
        assert np.ptp(root_sums(tree, tree.length) + tree.node_columns["age"]) < 1e-6
        for *pair, least, most in rows:
            found = min(a for clade, a in age.items() if all(tip in clade for tip in pair))
            assert least * (1 - 1e-6) <= found <= most * (1 + 1e-6)


def first_clade(tree):
    first = tree.taxon[: tree.children(-1)[0] + 1]
    return [tree.taxa[taxon] for taxon in first[first >= 0]]
