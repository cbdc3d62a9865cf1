"""The votes on named clades, and the bar charts."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

import naive
import strategies
from mlsupertree import InputError, Newick, OptionError, infer, score, species_tree
from mlsupertree.annotation.clade_votes import VOTES

EXAMPLES = Path(__file__).parents[1] / "examples"
GENES = Newick(
    "((a,b)90,c,(d,e)90); ((a,b)40,c,(d,e)90); (a,b,c,(d,e)90); ((a,c)50,b,(d,e)90);"
    "((a,c)75,b,(d,e)90); (a,c,(d,e)90); ((a,b)100,d,e); ((a,b)100,c,d);"
)


def counts(row):
    return [row[name] for name in (*VOTES, "lack_taxa")]


def words(path):
    return re.findall(r">([^<]+)</text>", Path(path).read_text())


def test_each_class_of_vote():
    result = species_tree(GENES, clades={"ab": ["a", "b"], "bc": ["b", "c"], "ac": "a,c", "A": "a"})
    ab, bc, ac, alone = result.clade_votes
    assert counts(ab) == [3, 1, 1, 1, 1, 1]
    assert (ab["in_tree"], ab["share_for"]) == ("yes", pytest.approx(4 / 6, abs=1e-6))
    assert result.branches["clade"][result.branch_ids.index(ab["branch"])] == "a,b"
    assert (bc["in_tree"], counts(bc)) == ("no", [0, 0, 1, 2, 3, 2])
    assert (counts(ac), ac["for_by_absence"]) == ([2, 1, 1, 1, 2, 1], 1)
    assert (alone["in_tree"], alone["lack_taxa"]) == ("untestable", 8)
    assert (
        "ab is in the tree. It has 4 source trees for it and 2 against it." in result.notes.remarks
    )
    (strict,) = species_tree(GENES, clades={"ab": ["a", "b"]}, strong_support=95).clade_votes
    assert counts(strict) == [2, 2, 1, 2, 0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_votes_match_a_naive_count(seed):
    rng, taxa = random.Random(seed), strategies.names(8)
    truth = strategies.random_tree(rng, taxa)
    sources = strategies.random_sources(rng, taxa, 25, polytomies=0.3, truth=truth, moves=1)
    clades = {f"clade{i}": rng.sample(taxa, rng.randint(2, 5)) for i in range(4)}
    clades |= {f"true{i}": min(split, key=sorted) for i, split in enumerate(naive.splits(truth))}
    trees = Newick("".join(map(naive.text, sources)))
    result = score(trees, Newick(naive.text(truth)), metric="quartet", clades=clades)
    for row, members in zip(result.clade_votes, map(frozenset, clades.values()), strict=True):
        votes = Counter()
        for source in sources:
            own = frozenset([naive.leaves(source) & members, naive.leaves(source) - members])
            if len(own) < 2 or min(map(len, own)) < 2:
                votes["lack_taxa"] += 1
            elif own in naive.splits(source):
                votes["strongly_for"] += 1
            else:
                fits = all(naive.compatible(own, split) for split in naive.splits(source))
                votes["unresolved" if fits else "strongly_against"] += 1
        assert counts(row) == counts(votes)


def test_a_root_makes_a_clade_of_one_side():
    trees = Newick("((a,b),(c,d)); (((a,b),c),d);")
    (unrooted,), (rooted,) = (
        infer(trees, rooted=rooted, clades={"cd": "c,d"}).clade_votes for rooted in (False, True)
    )
    assert (unrooted["share_for"], rooted["share_for"]) == (1, 0.5)


def test_individuals_divide_their_vote():
    trees = Newick("((a,b),(a,c),d); ((a,b),c,d);")
    options = {"multi_copy": True, "copies": "individuals", "clades": {"ab": "a,b"}}
    assert counts(next(iter(species_tree(trees, **options).clade_votes))) == [1.5, 0, 0, 0, 0.5, 0]


@pytest.mark.parametrize(
    "text",
    [
        "Left side\ta,b\nLarge\ta\tb\tc\n",
        'clade,taxa\r\nLeft side,"a, b"\r\nLarge,a,b,c\r\n',
        "Clade Name\tClade Definition\nLeft side\ta+b\nLarge\tLeft side+c\n",
        "My hypotheses\t\n\t\nclade\ttaxa\nLeft side\ta,b\nLarge\ta,b,c\n",
        "Left side = a, b\nLarge = a, b, c\n",
        "taxa\tclade\na,b\tLeft side\na,b,c\tLarge\n",
        'members,name\n"a, b",Left side\n"Left side, c",Large\n',
        "a\tb\tLeft side\t\na\tb\tc\tLarge\n",
        "a,b,Left side\na,b,c,Large\n",
        "clade\ttaxon\nLeft side\ta\nLeft side\tb\nLarge\ta\nLarge\tb\nLarge\tc\n",
        "taxon\tclade\na\tLeft side\tLarge\nb\tLeft side\tLarge\nc\t\tLarge\nd\n",
    ],
)
def test_tables_as_people_write_them(tmp_path, text):
    (tmp_path / "clades.txt").write_text(text, newline="")
    result = species_tree(GENES, clades=tmp_path / "clades.txt")
    assert [(row["clade"], row["taxa"]) for row in result.clade_votes] == [
        ("Left side", 2),
        ("Large", 3),
    ]
    assert not any("clades" in warning for warning in result.notes.warnings)


def test_a_group_of_the_taxonomy_needs_only_its_name():
    files = {"taxonomy": EXAMPLES / "taxonomy.tsv", "clades": ["Avora"]}
    (row,) = infer(EXAMPLES / "studies.nwk", **files).clade_votes
    assert (row["taxa"], row["in_tree"]) == (3, "yes")


def test_unknown_names_are_told():
    result = species_tree(GENES, clades={"ab": ["a", "b", "bb"]})
    assert any("the trees lack: bb." in warning for warning in result.notes.warnings)
    with pytest.raises(InputError, match="no clade has a taxon"):
        species_tree(GENES, clades={"xy": ["x", "y"]})


def test_the_clades_bars_show_the_counts(tmp_path):
    species_tree(GENES, clades={"$a & <b>$": "a,b"}).write_clade_bars(tmp_path / "bars.svg")
    assert {"$a &amp; &lt;b&gt;$", "3", "in the tree"} <= set(words(tmp_path / "bars.svg"))
    with pytest.raises(OptionError, match="clades"):
        species_tree(GENES).write_clade_bars(tmp_path / "bars.svg")


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ({"bar_branches": ["b5,b2"]}, ["b5", "b2"]),
        ({"clades": EXAMPLES / "clades.tsv"}, ["Avora"]),
        ({}, None),
    ],
)
def test_quartet_bars_show_the_chosen_or_doubtful_branches(tmp_path, options, shown):
    result = species_tree(EXAMPLES / "hybrid.nwk", **options)
    result.write_quartet_bars(tmp_path / "bars.svg")
    drawn = words(tmp_path / "bars.svg")
    titles = [word.split() for word in drawn if re.match(r"b\d", word)]
    rows = {row["branch"]: row for row in result.branches}
    if shown:
        assert [title[-1] for title in titles] == shown
    else:
        assert len(titles) == 4 and rows[titles[0][0]]["pp1"] == min(result.branches["pp1"])
    assert {f"{rows[name][f'q{j}']:.2f}" for name, *_ in titles for j in "123"} <= set(drawn)


@pytest.mark.parametrize(("tree", "halves"), [("((a,b),c,d);", 2), ("(a,b,c,d);", 0)])
def test_quartet_bars_under_another_criterion(tmp_path, tree, halves):
    score(Newick("((a,b),c,d); ((a,c),b,d);"), Newick(tree)).write_quartet_bars(tmp_path / "b.svg")
    assert words(tmp_path / "b.svg").count("0.50") == halves


def test_an_unknown_branch_costs_no_other_output(run):
    bars = "--bar-branches", "b99", "--quartet-bars", "bars.pdf"
    result = run("species-tree", EXAMPLES / "hybrid.nwk", "-o", "tree.nwk", *bars)
    assert result.exit_code and "'b99'" in result.stderr and Path("tree.nwk").exists()
