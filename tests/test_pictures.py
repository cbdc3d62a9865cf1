"""The plot, and the parts of the report that need no browser."""

import random
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageColor

import naive
import strategies
from mlsupertree import Newick, infer, score, species_tree
from mlsupertree.report import paragraph as methods
from mlsupertree.report import plot
from mlsupertree.report.layout import Ladderized
from mlsupertree.report.page import count_bins
from mlsupertree.report.scene import COLOURS, Scene
from mlsupertree.trees.newick import newick
from mlsupertree.trees.tree import NULL
from mlsupertree.writing.wording import probability

EXAMPLE = Path(__file__).parents[1] / "examples" / "studies.nwk"
# Of the inputs that decide ab|cde: 4 agree, 3 and 1 have a rival, and 2 are unresolved.
VOTES = Newick("((a,b),(c,d));" * 4 + "((a,c),(b,d));" * 3 + "((a,d),(b,c));" + "(a,b,c,d);" * 2)


def svg_texts(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@given(st.integers(0, 10**6), st.sampled_from(["unrooted", "rooted", "outgroup"]))
def test_each_branch_is_drawn_once_on_its_own_split(seed, how):
    rng, taxa = random.Random(seed), strategies.names(9)
    inputs = Newick("".join(map(naive.text, strategies.random_sources(rng, taxa, 6, missing=0))))
    tree = Newick(naive.text(strategies.random_tree(rng, taxa, 0.2)))
    outgroup = [rng.choice(taxa)] if how == "outgroup" else []
    result = score(inputs, tree, rooted=how == "rooted", outgroup=outgroup)
    scene = Scene.of(result)
    assert sorted(scene.branch[scene.branch != NULL]) == list(range(len(result.branches)))
    for clade, row in zip(naive.clades(scene.tree), scene.branch, strict=True):
        if row != NULL:
            named = set(result.branches["clade"][row].split(","))
            assert clade == named or (how != "rooted" and clade == set(taxa) - named)
    assert naive.splits(scene.tree) == naive.splits(result.tree)
    assert how != "unrooted" or (scene.tree.parent == scene.tree.num_nodes - 1).sum() > 2


@given(st.integers(0, 10**6), st.sampled_from([0, 0.3]))
def test_pages_hold_each_node_once_and_fit(seed, polytomies):
    rng = random.Random(seed)
    tree = naive.to_tree(strategies.random_tree(rng, strategies.names(60), polytomies), as_is=True)
    pages = Ladderized(tree).pages(8)
    drawn = [node for page in pages for node in page.node[1:]]
    assert sorted(drawn) == list(range(tree.num_nodes - 1))
    assert all(page.num_rows <= 8 for page in pages) or polytomies
    for number, page in enumerate(pages):
        assert page.row[page.is_tip].tolist() == list(range(page.num_rows))
        assert (tree.parent[page.node[1:]] == page.node[page.parent[1:]]).all()
        assert not number or any(page.node[0] in earlier.node for earlier in pages[:number])


def test_a_deep_ladder_is_laid_out():
    assert len(Ladderized(strategies.ladder(20_000)).pages(125)) == 162


def test_the_pie_shows_the_votes(tmp_path):
    result = infer(VOTES)
    assert Scene.of(result).shares[0] == pytest.approx([0.4, 0.3, 0.1, 0.2])
    result.write_plot(tmp_path / "p.png")
    pixels = np.array(Image.open(tmp_path / "p.png").convert("RGB"))[170:].astype(int)
    areas = np.array([(pixels == ImageColor.getrgb(c)).all(axis=2).sum() for c in COLOURS])
    assert areas / areas.sum() == pytest.approx([0.4, 0.3, 0.1, 0.2], abs=0.04)
    result.write_plot(tmp_path / "p.svg")
    assert "4:4" in svg_texts(tmp_path / "p.svg")


@pytest.mark.parametrize(
    ("name", "magic"),
    [("p.PNG", b"\x89PNG"), ("p.dat", b"\x89PNG"), ("p.svg", b"<?xml"), ("p.pdf", b"%PDF")],
)
def test_the_suffix_picks_the_format_and_runs_agree(run, name, magic):
    for option in "--plot", "--phylogram":
        assert run("infer", EXAMPLE, option, option[2:] + name).exit_code == 0
    assert Path("plot" + name).read_bytes().startswith(magic)
    infer(EXAMPLE).write_plot(name)
    assert Path("plot" + name).read_bytes() == Path(name).read_bytes()
    assert Path("phylogram" + name).read_bytes() != Path(name).read_bytes()


def test_an_unknown_format_is_refused_before_the_run(run):
    result = run("infer", "missing.nwk", "--plot", "p.jpg")
    assert (result.exit_code, ".png, .svg or .pdf" in result.stderr) == (1, True)


def test_a_large_tree_has_every_name_on_a_page(tmp_path):
    tree = Newick(newick(strategies.ladder(260)))
    result = score(tree, tree)
    result.write_plot(tmp_path / "p.svg")
    texts = svg_texts(tmp_path / "p.svg")
    assert sorted(text for text in texts if text[0] == "t") == list(result.taxa)
    result.write_plot(tmp_path / "p.pdf")
    num_pages = len(re.findall(rb"/Type /Page\b", (tmp_path / "p.pdf").read_bytes()))
    assert f"Panel 1 of {num_pages}" in texts
    assert num_pages > 2


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler on PATH")
def test_poppler_reads_a_pdf_as_the_same_picture_and_text(tmp_path):
    names = ["a(b)\\c", "Müller", "Ωμέγα", "x>Tj"]
    result = infer(Newick("(('{}','{}'),('{}','{}'));".format(*names) * 2))
    for name in "p.pdf", "p.png":
        result.write_plot(tmp_path / name)
    read = subprocess.run(["pdftotext", "p.pdf", "-"], cwd=tmp_path, capture_output=True, text=True)
    assert set(names) < set(read.stdout.split()) and not read.stderr
    subprocess.run(["pdftoppm", "-r", "300", "-png", "-singlefile", "p.pdf", "q"], cwd=tmp_path)
    ours, theirs = (
        255 - np.array(Image.open(tmp_path / name).convert("L").resize((60, 20), Image.BOX), int)
        for name in ("p.png", "q.png")
    )
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.95


def test_a_huge_tree_is_an_overview_except_in_a_pdf(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(plot, "MOST_TILED", 200)
    tree = Newick(newick(strategies.ladder(260)))
    result = score(tree, tree, metric="quartet")
    result.write_plot(tmp_path / "p.pdf")
    assert "overview" not in caplog.text
    result.write_plot(tmp_path / "p.svg")
    texts = svg_texts(tmp_path / "p.svg")
    assert "Overview of 260 tips, of which one in 3 is named" in texts and "overview" in caplog.text
    assert sum(text in result.taxa for text in texts) == 87


def test_an_svg_needs_no_matplotlib(tmp_path):
    code = (
        f"import sys, mlsupertree; result = mlsupertree.species_tree({str(EXAMPLE)!r});"
        "result.write_plot('p.svg'); result.write_quartet_bars('q.svg');"
        "result.write_report('r.html'); assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_names_stay_text_in_a_plot(tmp_path, caplog):
    names = ["<script>x</script>", r"$\frac$", "a&b;]]>", "鳥", "no\uffff"]
    result = infer(Newick("(('{}','{}'),'{}',('{}','{}'));".format(*names)))
    result.write_plot(tmp_path / "p.svg")
    assert {*names[:-1], r"no\uffff"} < set(svg_texts(tmp_path / "p.svg"))
    for name in "p.png", "p.pdf":
        result.write_plot(tmp_path / name, lengths=True)
    assert "no branch lengths" in caplog.text
    assert "font lacks" in caplog.text


def test_a_star_and_three_rooted_taxa_are_drawn(tmp_path):
    star = score(VOTES, Newick("(a,b,c,d);"))
    for result in star, infer(Newick("((a,b),c);"), rooted=True):
        result.write_plot(tmp_path / "p.svg")
        result.write_report(tmp_path / "r.html")
        assert set(result.taxa) < set(svg_texts(tmp_path / "p.svg"))


def test_a_species_tree_shows_its_posteriors(tmp_path):
    result = species_tree(VOTES)
    result.write_plot(tmp_path / "p.svg")
    assert probability(result.branches["support"][0]) in svg_texts(tmp_path / "p.svg")
    text = methods.tree_methods(result, result.summary).text
    assert "local posterior probability (Sayyari & Mirarab 2016)" in text


@pytest.mark.parametrize("action", [infer, species_tree])
@pytest.mark.parametrize("support", ["auto", "probability", "none"])
def test_the_bootstrap_reaches_the_plot(tmp_path, action, support):
    result = action(VOTES, bootstrap=7, support=support)
    result.write_plot(tmp_path / "p.svg")
    texts, value = svg_texts(tmp_path / "p.svg"), probability(result.branches["bootstrap"][0])
    assert any(text.endswith(value) for text in texts)
    assert any("bootstrap support" in text for text in texts)


def test_a_sample_counts_once_in_a_plot():
    sample, other = Newick("((a,b),(c,d));" * 3 + "((a,c),(b,d));"), Newick("((a,b),(c,d));")
    result = infer({"sample": sample, "other": other}, one_vote_per="file")
    assert Scene.of(result).counts.tolist() == [[1.75, 0.25, 0, 0, 0]]


@given(st.lists(st.integers(0, 40) | st.integers(0, 10**6), min_size=1))
def test_bins_hold_every_value(values):
    bins = count_bins(np.array(values))
    tops = [int(name.lstrip("≤")) for name, _ in bins]
    assert np.cumsum([n for _, n in bins]).tolist() == [sum(v <= t for v in values) for t in tops]
    assert len(bins) <= 14
    assert tops[-1] >= max(values)
