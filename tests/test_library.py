"""What the library shows of itself, and the contract that every result keeps."""

import dataclasses
import inspect
import pickle
import random
import runpy
import typing
from pathlib import Path

import pytest

import mlsupertree
import naive
import strategies
from mlsupertree import Monitor, Newick, infer, read_trees, restrict, rf_distance, write_trees
from mlsupertree.commands import COMMANDS, declared_command
from mlsupertree.methods.registry import METHODS

PROJECT = Path(__file__).parents[1]
EXAMPLES = PROJECT / "examples"
STUDIES = EXAMPLES / "studies.nwk"
SMALL = Newick("((a:1,b:1)90:1,c:2,(d:1,e:1)80:1); ((a:1,b:1)70:1,d:2,(e:1,'<f> f':1)60:1);")
RUNS = {
    "place": lambda: mlsupertree.place(Newick("((a,x),b,(c,d));"), Newick("((a,b),(c,d));")),
    "infer": lambda: infer(SMALL, metric="spr", extend=True, ties=True, bootstrap=2),
    "species-tree": lambda: mlsupertree.species_tree(SMALL, ties=True, bootstrap=2),
    "score": lambda: mlsupertree.score(
        SMALL, infer(SMALL).to_dendropy(), metric="tbr", extend=True
    ),
    "compare": lambda: mlsupertree.compare(SMALL, clade=["a", "b"], resamples=100),
    "mrp-matrix": lambda: mlsupertree.mrp_matrix(SMALL, format="phylip"),
    "check": lambda: mlsupertree.check(SMALL),
    "gene-trees": lambda: mlsupertree.gene_trees(EXAMPLES / "genes"),
    "simulate": lambda: mlsupertree.simulate(taxa=5, count=2),
    "consistency": lambda: mlsupertree.consistency(taxa=5, sizes=[3], replicates=2),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_function_shows_every_option(name):
    command = declared_command(name)
    function = getattr(mlsupertree, name.replace("-", "_"))
    parameters = inspect.signature(function).parameters
    assert parameters.keys() == typing.get_type_hints(function).keys() - {"return"}
    for key, option in command.options.items():
        assert key in command.required or parameters[key].default == option.default
        assert f"\n{key} : " in function.__doc__
    assert " --" not in function.__doc__.replace("'s --", "")
    assert all(command.headings.values())
    with pytest.raises(TypeError, match="unknown option 'sed'"):
        function(sed=1)


def test_the_stub_for_editors_is_current():
    stub = runpy.run_path(str(PROJECT / "scripts" / "stub.py"))
    assert stub["TARGET"].read_text("utf-8") == stub["stub"](), "run make generated"
    assert all(getattr(mlsupertree, name).__name__ == name for name in mlsupertree.__all__[1:])


@pytest.mark.parametrize("name", COMMANDS)
def test_a_result_is_a_plain_value_that_writing_leaves_alone(name, tmp_path):
    result = RUNS[name]()
    stored, summary = pickle.dumps(result), result.summary
    copy = pickle.loads(stored)
    for output in declared_command(name).outputs:
        optional = output.options or output.name in ("ages", "duplications")
        if not output.with_main and (not optional or output.value(result) is not None):
            for each, path in (result, tmp_path / "a"), (copy, tmp_path / "b"):
                getattr(each, output.method)(path)
            assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != b""
    assert len(repr(result)) < 80 and repr(result).startswith(f"<{type(result).__name__} ")
    assert "<f>" not in result._repr_html_()
    result.summary["warnings"].append("changed")
    assert result.summary == summary == copy.summary
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.record = None


@pytest.mark.parametrize("method", METHODS)
def test_score_annotates_a_tree_as_its_search_did(method):
    choice = {"criterion": method.criterion, "metric": method.metric}
    found = infer(SMALL, **choice)
    scored = pickle.loads(pickle.dumps(mlsupertree.score(SMALL, found, **choice)))
    assert scored.score == pytest.approx(found.score)
    assert scored.branches.columns.keys() == found.branches.columns.keys()
    assert scored.sources.columns.keys() == found.sources.columns.keys()


def test_score_gives_the_posteriors_of_a_species_tree():
    found = mlsupertree.species_tree(STUDIES, weighting="none")
    scored = mlsupertree.score(STUDIES, found, metric="quartet")
    assert scored.newick == found.newick
    assert scored.summary["normalised_score"] == found.summary["normalised_score"]


def test_errors_name_keywords_in_python_and_flags_in_the_command(run):
    with pytest.raises(mlsupertree.OptionError, match=r"^`min_support` must be at most 100"):
        infer(SMALL, min_support=200)
    assert "--min-support must" in run("infer", STUDIES, "--min-support", 200).stderr
    with pytest.raises(mlsupertree.OptionError, match="run with `ties`"):
        infer(SMALL).write_consensus("unused")


def test_results_go_to_other_libraries():
    result = infer(SMALL, outgroup="a")
    frame = result.branches.to_pandas()
    assert frame.to_dict("list")["support"] == [row["support"] for row in result.branches]
    for tree in result.to_dendropy(), result.to_biopython(), result.to_skbio():
        (back,) = read_trees(tree).values()
        assert back.newick == result.newick


def test_trees_are_read_restricted_and_written(tmp_path):
    trees = read_trees(STUDIES)
    assert list(trees)[:2] == ["studies_1", "studies_2"]
    write_trees(trees, tmp_path / "copy.nwk")
    assert infer(tmp_path / "copy.nwk").newick == infer(trees).newick == infer(STUDIES).newick
    names = trees["studies_1"].tip_names
    assert restrict(trees["studies_1"], names).newick == trees["studies_1"].newick
    assert sorted(restrict(infer(STUDIES), names).tip_names) == sorted(names)
    with pytest.raises(mlsupertree.OptionError, match="Nobody"):
        restrict(trees["studies_1"], ["Nobody"])


def test_trees_are_listed_past_the_limit_on_taxa(monkeypatch):
    monkeypatch.setattr("mlsupertree.reading.batch.MAX_TAXA", 3)
    trees = Newick("x = ((b:1,a:-1):2,'c d'):7; y = (e:1,f:2,g:3);")
    assert [list(row.values()) for row in mlsupertree.list_trees(trees)] == [
        ["x", ["b", "a", "c d"], 3, 1],
        ["y", ["e", "f", "g"], 6, 0],
    ]
    with pytest.raises(mlsupertree.InputError, match="limit"):
        read_trees(trees)


def test_an_upload_is_read_under_its_own_name(tmp_path):
    (upload := tmp_path / "17.dat").write_text(">b\nACGT\n>a\nACGA\n")
    (read,) = mlsupertree.read_alignments([mlsupertree.Stored(upload, "rbcL", "protein")])
    assert (read.name, read.taxa, read.data_type) == ("rbcL", ("a", "b"), "protein")


def test_a_stored_summary_makes_a_page():
    summary = mlsupertree.simulate(taxa=7, count=3).summary | {"warnings": ["<b>odd"]}
    page = mlsupertree.summary_page(summary)
    assert "<h1>Simulate</h1>" in page and "<b>7</b>" in page and "&lt;b&gt;odd" in page


@pytest.mark.parametrize("seed", range(10))
def test_rf_distance_equals_its_definition(seed):
    rng, taxa = random.Random(seed), strategies.names(10)
    one, other = (strategies.random_tree(rng, part, 0.2) for part in (taxa[1:], taxa[:-2]))
    splits = [set(naive.splits(naive.restrict(each, set(taxa[1:-2])))) for each in (one, other)]
    texts = Newick(naive.text(one)), Newick(naive.text(other))
    assert rf_distance(*texts) == len(splits[0] ^ splits[1])
    assert rf_distance(Newick("((a,b),c);"), Newick("(a,(b,c));"), rooted=True) == 2


def test_jobs_report_to_the_same_monitor():
    shares = []
    mlsupertree.gene_trees(EXAMPLES / "genes", monitor=Monitor(shares.append))
    assert shares == [0.2, 0.4, 0.6, 0.8, 1]
