"""What a taxonomy does to a tree, its labels and its tables."""

import io
import json
import pickle
import random
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import naive
from mlsupertree import InputError, Newick, OptionError, infer, score, simulate, species_tree
from mlsupertree.taxonomy._stances import Peeler
from mlsupertree.trees import surgery
from mlsupertree.trees.spans import tip_spans

RANKS = """family	genus	species
Outidae	Out	Out aa
Albidae	Alba	Alba aa
Albidae	Alba	Alba bb
Albidae	Alba	Alba cc
Albidae	Nova	Nova aa
Belidae	Belo	Belo aa
Belidae	Belo	Belo bb
Coridae	Cora	Cora aa
Coridae	Cora	Cora bb
Coridae	Cora	Cora zz
"""
ROWS = [line.split("\t") for line in RANKS.splitlines()[1:]]
STUDIES = """(Out_aa,((Alba_aa,Belo_aa),Cora_aa));
(Out_aa,((Alba_bb,Belo_bb),Cora_bb));
(Out_aa,((Alba_aa,Alba_cc),Nova_aa));"""


def run(trees=STUDIES, taxonomy=RANKS, command=infer, **options):
    table = io.StringIO(taxonomy) if isinstance(taxonomy, str) else taxonomy
    options = {"rooted": True, "threads": 1, "effort": 0.1, **options}
    if command is score:
        del options["effort"]
    return command(Newick(trees), taxonomy=table, **options)


def clades(result):
    """Each as its sorted names with spaces between, and its label."""
    tree = result.tree
    below = naive.clades(tree)
    return {
        " ".join(sorted(names)): value for names, value in zip(below, tree.support, strict=True)
    }


def by_taxon(table):
    return {row["taxon"]: row for row in table}


def lines(pattern, header=""):
    return header + "".join(pattern.format(*row, row[2].split()[1]) + "\n" for row in ROWS)


FORMS = {
    "reversed": lines("{2},{1},{0},Smith 1900", "Species,Genus,Family,Author\n"),
    "semicolons": lines("{0};{1};{2}", "A checklist\nfamily;genus;species\n"),
    "epithets": lines("{0}\t{1}\t{3}", "dwc:family\tdwc:genus\tdwc:specificEpithet\n"),
    "spaces": lines("{0} {1} {2}", "family genus species\n"),
    "names": lines("{2},-,{1},{0}", "scientific name,subfamily,genus,family\n"),
    "gap": RANKS.replace("Albidae\tAlba\tAlba bb", "NA\tAlba\tAlba bb"),
    "gtdb": lines("{1}_{3}\tf__{0};g__{1};s__{2}"),
    "qiime": lines("{1}_{3}\to__; f__{0}; g__{1}; s__{3}\t0.9", "Feature ID\tTaxon\tConfidence\n"),
    "ncbi": lines("{0}; {1}; {2}"),
    "ncbi-named": lines("{2}\t{0}; {1};"),
    "parents": lines("{2},{1},species\n{1},{0},genus\n{0},,family", "name,parent,rank\n"),
    "tree": "(((Out_aa)Out)Outidae,((Alba_aa,Alba_bb,'Alba cc')Alba_ott12,(Nova_aa)Nova)Albidae,"
    "((Belo_aa,Belo_bb)Belo)Belidae,((Cora_aa,Cora_bb,Cora_zz)Cora)Coridae);",
    "frame": pd.read_csv(io.StringIO(RANKS), sep="\t"),
    "series": pd.Series({s: f"f__{f}; g__{g}; s__{s}" for f, g, s in ROWS}, name="Taxon"),
    "mapping": {s: [f, g] for f, g, s in ROWS},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_taxonomy_gives_one_result(form):
    plain, other = run(complete=True), run(taxonomy=FORMS[form], complete=True)
    assert other.newick == plain.newick
    assert [*other.placements] == [*plain.placements]


def test_open_trees_table_is_matched_by_its_identifiers():
    rows = "uid|parent_uid|name|rank|\n1||Aves|class|\n2|1|Alba|genus|\n"
    rows += "3|2|Alba aa|species|\n4|2|Alba bb|species|\n5|1|Belo aa|species|\n6|1|Cora aa|species|"
    table = rows.replace("|", "\t|\t")
    result = run("((x_ott3,y_ott5),z_ott6);", table, taxon_pattern=r"(ott\d+)$", complete=True)
    assert "(ott3,ott4)Alba" in result.named_tree.newick


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("colour,size\nred,1\n", "this is not a taxonomy"),
        ("genus,species\nZea,Zea mays\n", "none of the source trees' taxa"),
        (RANKS + "Coridae\tAlba\tAlba aa\n", "Alba_aa, and `taxonomy` has that name in 2 places"),
        ("name,parent\nAlba aa,Alba\nAlba,Alba aa\n", "run in a circle"),
        ("((Alba_aa,Alba_bb)Alba,", "this is not a tree"),
    ],
)
def test_a_bad_taxonomy_is_an_error(table, message):
    with pytest.raises(InputError, match=message):
        run(taxonomy=table)


@pytest.mark.parametrize(
    "options",
    [
        {"taxonomy": None, "complete": True},
        {"taxonomy": None, "rank": "genus"},
        {"rank": "order"},
        {"fold": "colour"},
        {"complete": True, "ties": True},
        {"ranked": True, "rooted": False},
        {"ranked": True, "bootstrap": 2},
    ],
)
def test_options_that_cannot_hold_are_errors(options):
    with pytest.raises(OptionError):
        run(**options)


METHODS = [
    {},
    *({"criterion": name} for name in ("mrp", "mrl", "bayes")),
    *({"metric": name} for name in ("quartet", "triplet", "nni", "spr")),
    {"exact_likelihood": True},
    {"bootstrap": 2},
]


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_it_decides_what_the_studies_leave_open_under_any_criterion(method):
    result = run(complete=True, **method)
    assert {"Alba_aa Alba_bb Alba_cc", "Belo_aa Belo_bb", "Cora_aa Cora_bb Cora_zz"} < {
        *clades(result)
    }
    assert not result.contradicted_share.any()


def test_the_lightest_study_beats_it_and_is_named_for_that():
    result = run(STUDIES + "((Alba_cc,Cora_zz),(Cora_aa,Cora_bb));", weights=[1, 1, 1, 1e-3])
    assert result.score == 0
    broken = by_taxon(result.broken_taxa)
    assert broken["Cora"]["against"] == result.profile.names[3]
    assert (broken["Cora"]["parts"], broken["Cora"]["outside_largest_part"]) == (2, "Cora_zz")
    assert result.summary["taxonomy"]["broken"] == [*broken]


def test_it_is_no_source_tree_and_gives_no_support():
    result = run()
    assert len(result.sources) == result.summary["num_trees"] == 3
    genus = next(row for row in result.branches if row["name"] == "Belo")
    assert (genus["supporting"], genus["agreement"], genus["cannot_tell"]) == (0, 0, 3)
    assert 0.5 < genus["support"] <= 1
    assert pickle.loads(pickle.dumps(result)).named_tree.newick == result.named_tree.newick


@pytest.mark.parametrize("method", [{}, {"metric": "quartet"}, {"criterion": "mrp"}], ids=str)
def test_it_joins_trees_that_share_no_taxon(method):
    apart = "((Alba_aa,Belo_aa),Cora_aa); ((Alba_bb,Belo_bb),Cora_bb);"
    assert "Alba_aa Alba_bb Belo_aa Belo_bb" in clades(run(apart, **method))
    with pytest.raises(InputError, match="2 groups"):
        run(apart + "((Xa,Ya),Za);")


def test_a_higher_tip_places_its_members_without_a_vote_for_their_monophyly():
    trees = "(Out_aa,((Albidae,Belo_aa),Cora_aa)); (Out_aa,(((Alba_aa,Alba_bb),Nova_aa),Cora_aa));"
    result = run(trees)
    assert "Alba_aa Alba_bb Belo_aa Nova_aa" in clades(result)
    assert "Albidae" not in result.taxa
    assert by_taxon(result.placements)["Alba_aa"]["stands_for"] == "Albidae"
    # Five trees with the genus at a tip do not outvote one that puts another genus inside it.
    result = run(5 * "(Out_aa,(Alba,Cora_aa));" + "(Cora_aa,((Alba_aa,Nova_aa),Alba_bb));")
    assert "Alba_aa Nova_aa" in clades(result)
    assert result.score == 0


def test_a_group_without_studied_members():
    result = run(STUDIES.replace("Nova_aa", "Nova"))
    assert by_taxon(result.placements)["Nova_aa"]["added"]
    assert run("(Out,((Alba,Nova),(Belo,Cora)));").taxa == ("Alba", "Belo", "Cora", "Nova", "Out")
    assert "Belo" not in run(STUDIES + "(Out_aa,((Belo,Belo_aa),Belo_bb));").taxa


def test_rank_merges_tips():
    trees = "(Out_aa,((Alba_aa_xx,Alba_aa_yy),(Belo_aa,Cora_aa))); (Out_aa,(Alba_aa,Belo_bb_zz));"
    assert run(trees, rank="Species").taxa == ("Alba_aa", "Belo_aa", "Belo_bb", "Cora_aa", "Out_aa")
    result = run(rank="families", start=Newick("(Out_aa,((Alba_aa,Cora_aa),Belo_aa));"))
    assert naive.unlabelled(result.newick) == "(((Albidae,Belidae),Coridae),Outidae);"


def test_an_added_species_is_marked_and_its_place_is_not_called_sure():
    result = run(STUDIES + 9 * "((Cora_aa,Cora_bb),Out_aa);", complete=True, effort=1)
    assert [row["taxon"] for row in result.placements if row["added"]] == ["Cora_zz"]
    labels = clades(result)
    pair = next(names for names in labels if names.count("Cora") == names.count("_") == 2)
    assert labels["Cora_aa Cora_bb Cora_zz"] > 0.9
    assert 0.2 < labels[pair] < 0.6  # It has three places.


def test_rename_reaches_the_taxonomy_too():
    renames = {"Cora zz": "", "Belo bb": "Belo xx", "Alba cc": "Alba aa"}
    result = run(STUDIES.replace("Alba_cc", "Alba_bb"), rename=renames, complete=True)
    assert len(result.taxa) == 8
    assert by_taxon(result.placements)["Belo xx"]["lineage"] == "Belidae;Belo"


def test_taxa_that_it_lacks_go_by_their_genus_or_break_nothing():
    result = run(STUDIES + "((Belo_aa,Zea_mays),Belo_bb); ((Cora_sp.,Belo_aa),Out_aa);")
    assert any("lacks 1 taxon" in text and "Zea_mays" in text for text in result.notes.warnings)
    assert "Cora_aa Cora_bb Cora_sp." in clades(result)
    assert "Belo" in result.branches["name"]


@pytest.mark.parametrize("rooted", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_names_and_broken_taxa_match_sets(seed, rooted):
    rng, taxa = random.Random(seed), [f"t{i}" for i in range(9)]

    def grown():
        parts = sorted(taxa, key=lambda name: int(name[1:]) + 4 * rng.random())
        while len(parts) > 1:
            at = rng.randrange(len(parts) - 1)
            parts[at : at + 2] = [f"({parts[at]},{parts[at + 1]})"]
        return parts[0] + ";"

    def sides(result):
        found = {frozenset(names.split()) for names in clades(result)}
        return found if rooted else found | {frozenset(taxa) - side for side in found}

    groups = {f"G{k}": frozenset(taxa[k : k + 3]) for k in (0, 3, 6)}
    table = "genus,tip\n" + "".join(f"{k},{name}\n" for k, v in groups.items() for name in v)
    sources = [grown() for _ in range(3)]
    result = run("".join(sources), table, score, tree=Newick(grown()), rooted=rooted)
    own = [sides(score(Newick(text), Newick(text), rooted=rooted)) for text in sources]
    found, broken = sides(result), by_taxon(result.broken_taxa)
    assert {*result.branches["name"]} - {None} == groups.keys() - broken.keys()
    assert broken.keys() == {name for name, members in groups.items() if members not in found}
    for name, row in broken.items():
        pure = [side for side in found if side and side <= groups[name]]
        assert row["parts"] == sum(not any(a < b for b in pure) for a in pure)
        assert row["intruders"] == min(len(side) for side in found if side >= groups[name]) - 3
        assert row["trees_for"] == 3 - row["trees_against"] == sum(groups[name] in s for s in own)


@pytest.mark.parametrize("seed", range(4))
def test_stances_match_the_splits_of_unresolved_trees(seed):
    trees, rng = simulate(taxa=9, count=12, missing=0.3, seed=seed).trees, random.Random(seed)
    trees = surgery.collapse(trees, np.array([rng.random() < 0.4 for _ in trees.parent]))
    peeler, (begin, end) = Peeler(trees), tip_spans(trees)
    tips = trees.taxon[trees.taxon >= 0].tolist()
    for _ in range(30):
        group, against, agreeing = set(rng.sample(range(9), rng.randint(1, 9))), [], []
        for index, tree in enumerate(trees):
            held = set(tree.tips.tolist())
            sides = [set(tips[begin[i] : end[i]]) for i in range(*trees.start[index : index + 2])]
            ours = held & group, held - group
            if any(all(part & side and part - side for part in ours) for side in sides):
                against.append(index)
            if min(map(len, ours)) > 1 and any(side in ours for side in sides):
                agreeing.append(index)
        found = peeler.stances(np.array([*group], np.int32))
        assert [each.tolist() for each in found] == [against, agreeing]


def test_a_group_around_the_root_is_broken():
    tree = "((Alba_aa,Alba_bb),(Belo_aa,Belo_bb),(Cora_aa,Cora_bb));"
    assert not run(tree, rooted=False).summary["taxonomy"]["broken"]
    result = run(tree, rooted=False, outgroup="Cora_aa")
    assert result.summary["taxonomy"]["broken"] == ["Cora", "Coridae"]
    assert {*result.tree.node_columns["name"]} == {None, "Alba", "Belo"}


def test_score_takes_a_tree_that_lacks_taxa():
    result = run(command=score, tree=Newick("(Out_aa,((Alba_aa,Alba_cc),Cora_aa));"))
    assert result.named_tree.newick == "(((Alba_aa,Alba_cc)Alba,Cora_aa),Out_aa);"


def test_the_order_of_rows_and_trees_and_the_threads_change_nothing():
    header, *rows = RANKS.splitlines()
    other = run("".join(STUDIES.split()[::-1]), "\n".join([header, *rows[::-1]]), threads=2)
    assert other.newick == run().newick


def test_without_a_taxonomy_a_genus_is_pointed_out_and_none_of_its_code_is_loaded():
    code = (
        "import sys; from mlsupertree import Newick, infer\n"
        "print(infer(Newick('((Alba,Belo_aa),Alba_aa,Out);')).notes.warnings)\n"
        "print([name for name in sys.modules if 'taxonomy' in name or 'ranked' in name])"
    )
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "Alba beside Alba_aa" in said
    assert said.endswith("[]\n")


def test_added_species_have_lengths():
    trees = "(Out_aa:3,((Alba_aa:1,Belo_aa:1):1,Cora_aa:2):2);" + STUDIES
    assert np.isfinite(run(trees, complete=True).tree.length[:-1]).all()


def test_calibrations_and_the_table_of_ages_know_its_groups():
    trees = "(Out_aa:9,((Alba_aa:3,Belo_aa:3):2,Cora_aa:5):4);" + STUDIES
    ages = io.StringIO("clade,age\nAlbidae,2\n")
    result = run(trees, complete=True, calibrations=ages, dates="yes")
    assert [row["age"] for row in result.ages if row["name"] == "Albidae"] == [pytest.approx(2)]


def test_it_serves_a_species_tree():
    result = run(command=species_tree, fold="family")
    assert "Belo" in result.branches["name"]


DISAGREEING = 2 * "(Out_aa,((Alba_aa,Belo_aa),Cora_aa));" + "(Out_aa,((Alba_bb,Cora_aa),Belo_aa));"


@pytest.mark.parametrize("method", [{}, {"criterion": "mrp"}, {"metric": "spr"}, {"ties": True}])
def test_trees_that_disagree_on_a_groups_place_do_not_break_it(method):
    result = run(DISAGREEING, effort=1, **method)
    assert {"Alba_aa Alba_bb", "Alba_aa Alba_bb Belo_aa"} <= clades(result).keys()
    assert "Alba" in result.summary["taxonomy"]["kept"]
    assert not result.summary["exact"] and not result.notes.warnings
    assert "Alba_aa Alba_bb" in clades(run(DISAGREEING, criterion="bayes"))


def test_a_large_tree_has_its_groups_mended_by_moves(monkeypatch):
    monkeypatch.setattr("mlsupertree.taxonomy.guidance.MOST_TAXA_CONSTRAINED", 0)
    result = run(DISAGREEING, effort=1)
    assert {"Alba_aa Alba_bb", "Alba_aa Alba_bb Belo_aa"} <= clades(result).keys()
    assert (result.score, result.summary["taxonomy"]["broken"]) == (2, [])


def test_a_group_that_one_tree_contradicts_is_not_kept():
    result = run(DISAGREEING + "[&W 0.01] (Out_aa,((Alba_bb,Cora_aa),Alba_aa));", effort=1)
    assert result.score == 0 and result.summary["taxonomy"]["kept"] == []
    assert by_taxon(result.broken_taxa)["Alba"]["trees_against"] == 1


def test_the_result_is_no_worse_than_a_start_that_breaks_a_group():
    start = Newick("(Out_aa,((Alba_aa,Belo_aa),(Alba_bb,Cora_aa)));")
    result = run(DISAGREEING, effort=1, start=start)
    assert result.score == 0 and by_taxon(result.broken_taxa)["Alba"]["trees_against"] == 0


def drawn_words(result, tmp_path, **options):
    result.write_plot(tmp_path / "tree.svg", **options)
    return set(re.findall(r">([^<>]+)</text>", (tmp_path / "tree.svg").read_text()))


@pytest.mark.parametrize("rooted", [True, False])
def test_the_plot_names_clades_and_marks_added_species(tmp_path, rooted):
    words = drawn_words(run(complete=True, rooted=rooted), tmp_path)
    assert {"Cora zz*", "Cora aa"} < words
    assert "Albidae" in words or not rooted  # Unrooted, the drawing may start inside it.
    assert "Alba" not in words


@pytest.mark.parametrize("dated", ["", "(Out_aa:9,((Alba_aa:3,Belo_aa:3):2,Cora_aa:5):4);"])
def test_folding_gives_a_tip_to_each_part_of_a_group(tmp_path, dated):
    trees = dated + STUDIES + "((Alba_cc,Cora_zz),(Cora_aa,Cora_bb)); ((Belo_aa,Zea_mays),Belo_bb);"
    result = run(trees, fold="family", dates="yes" if dated else "no")
    words = drawn_words(result, tmp_path, lengths=bool(dated))
    assert {"Belidae (2)", "Coridae (2 of 3)", "Coridae (1 of 3)", "Outidae (1)"} < words
    assert "Belo aa" not in words
    result.write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.S)[1])
    assert sum(data["groups"].values()) == len(result.taxa)
    assert len(data["groups"]) == len([*filter(None, data["label"])])
    assert ">Coridae</a></td>" in page


def test_a_groups_name_stays_text_in_the_report(tmp_path):
    run(taxonomy=RANKS.replace("Albidae", "<i>A</script>")).write_report(tmp_path / "report.html")
    assert "<i>A" not in (tmp_path / "report.html").read_text()


def test_the_outgroup_may_be_a_group():
    result = run(
        STUDIES + "((Alba_aa,Belo_aa),Cora_aa,Out_aa);", rooted=False, outgroup="Coridae,Out"
    )
    assert "Cora_aa Cora_bb Out_aa" in clades(result)


def test_a_genus_in_two_families_is_pointed_out():
    result = run(taxonomy=RANKS.replace("Albidae\tAlba\tAlba bb", "Belidae\tAlba\tAlba bb"))
    assert any("counts as several: Alba." in text for text in result.notes.warnings)


@pytest.mark.parametrize("method", [{}, {"metric": "triplet"}], ids=str)
def test_a_large_tree_has_its_added_species_grafted_on(monkeypatch, method):
    monkeypatch.setattr("mlsupertree.taxonomy.guidance.MOST_TAXA", 5)
    more = "Albidae\tRara\tRara aa\n" + "".join(
        f"Zidae\tZa{k}\tZa{k} {k}{e}\n" for k in "ab" for e in "abc"
    )
    result = run(taxonomy=RANKS + more, complete=True, **method)
    assert result.topology.is_binary and len(result.tree.tip_names) == 17
    assert not result.summary["taxonomy"]["broken"]
    assert not result.contradicted_share.any()


def test_the_species_of_trees_that_are_left_out_count_as_added():
    apart = "((Alba_aa,Belo_aa),(Cora_aa,Out_aa)); ((Alba_bb,Belo_bb),Cora_bb);"
    rows = by_taxon(run(apart, largest_group=True, complete=True).placements)
    assert (rows["Alba_bb"]["added"], rows["Alba_aa"]["added"]) == (True, False)
    assert "Alba_bb" not in run(apart, largest_group=True).taxa
