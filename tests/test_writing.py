import csv
import json
import os
import random
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import dendropy
import numpy as np
import pytest

import naive
import strategies
from mlsupertree.errors import OutputError
from mlsupertree.notes import Notes
from mlsupertree.table import Table
from mlsupertree.trees.newick import newick, newick_lines
from mlsupertree.trees.profile import InputFile
from mlsupertree.trees.tree import Forest
from mlsupertree.writing.files import atomic, check_destinations, write_text
from mlsupertree.writing.summary import Record, write_summary
from mlsupertree.writing.tables import write_table


@pytest.mark.parametrize("rooted", [False, True])
def test_newick_equals_the_naive_text(rooted):
    trees = strategies.random_profile(1, 12, 30, rooted=rooted, polytomies=0.3).trees
    assert "".join(newick_lines(trees)).splitlines() == [naive.text(tree) for tree in trees]


def test_newick_holds_lengths_and_support():
    tree = naive.to_tree("(a,b,(c,d));")
    tree = replace(tree, length=np.array([1, 0.5, 0, 1e-9, 2, np.nan]))
    tree.support[4] = 2 / 3
    assert newick(tree) == "(a:1,b:0.5,(c:0,d:1e-09)0.666667:2);"
    assert newick(tree, lengths=False, labels=[*"....x", ""]) == "(a,b,(c,d)x);"


def test_awkward_names_survive_another_reader():
    names = ["a b", "it's", "x:1", "p(q)", "[r]", "s,t;", "u=v", "é", "12", "w_x", '"y"']
    tree = naive.to_tree(strategies.random_tree(random.Random(1), names))
    read = dendropy.Tree.get(data=newick(tree, quote_underscores=True), schema="newick")
    assert sorted(taxon.label for taxon in read.taxon_namespace) == sorted(names)


def test_a_deep_ladder_is_written():
    assert newick(strategies.ladder(5)) == "(t0,t1,(t2,(t3,t4)));"
    assert newick(strategies.ladder(20_000)).endswith("t19999" + ")" * 19_998 + ";")


def test_table_text_cannot_become_a_formula(tmp_path):
    names = ["=1+1", " @x", "a\t=b", '"=c"', "plain"]
    table = Table({"name": names, "value": np.array([-1, 0.25, np.nan, 1e15, 1 / 3])})
    write_table(table, tmp_path / "t.tsv")
    with open(tmp_path / "t.tsv") as stream:
        assert list(csv.reader(stream, delimiter="\t"))[1:] == [
            ["'=1+1", "-1"],
            ["' @x", "0.25"],
            ["a\t=b", ""],
            ['"=c"', "1000000000000000"],
            ["plain", "0.3333333333"],
        ]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "tree.nwk"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert os.listdir(tmp_path) == ["tree.nwk"]


def test_writing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("outputs", "code"),
    [
        (["nowhere/x"], "unwritable"),
        (["."], "unwritable"),
        ([""], "unwritable"),
        (["x" * 300], "unwritable"),
        (["x", "./x"], "output-clash"),
        (["-", "-"], "output-clash"),
        (["link"], "output-is-input"),
    ],
)
def test_bad_destinations_are_refused(tmp_path, monkeypatch, outputs, code):
    monkeypatch.chdir(tmp_path)
    Path("input").touch()
    Path("link").symlink_to("input")
    with pytest.raises(OutputError) as refusal:
        check_destinations({f"--{i}": path for i, path in enumerate(outputs)}, ["input"])
    assert refusal.value.code == code
    assert sorted(os.listdir()) == ["input", "link"]


def test_names_that_differ_in_case_clash_just_where_the_file_system_ignores_it(tmp_path):
    outputs = {"--output": tmp_path / "tree.nwk", "--consensus": tmp_path / "Tree.nwk"}
    (tmp_path / "probe").touch()
    one_file = (tmp_path / "Probe").exists()
    with pytest.raises(OutputError, match="would both write") if one_file else nullcontext():
        check_destinations(outputs)
    assert os.listdir(tmp_path) == ["probe"]


def test_summary_is_strict_json_without_folders(tmp_path):
    options = {"seed": 3, "weights": "/home/someone/w.tsv", "start": Path("/home/someone/s.nwk")}
    sources = [InputFile("weights", "/home/someone/w.tsv", "00")]
    results = {"score": np.float64(2), "beta": np.inf}
    write_summary(
        Record.of("infer", options, sources, Notes()).summary(results), tmp_path / "s.json"
    )
    text = (tmp_path / "s.json").read_text()
    summary = json.loads(text)
    assert "someone" not in text
    assert (summary["score"], summary["beta"], summary["seed"]) == (2, "infinity", 3)
    assert summary["parameters"]["weights"] == "w.tsv"


def test_numbers_in_newick_are_written_as_python_writes_them():
    rng = np.random.default_rng(1)
    values = 10 ** rng.uniform(-7, 14, 20_000)
    edges = np.outer(10.0 ** np.arange(-6, 14), [1, 1 - 1e-16, 1 - 5e-13, 1 - 5e-7, 1 + 5e-12, 2.5])
    halves = (rng.integers(10**11, 10**12, 500) + 0.5) / 1e12
    values = np.hstack([values, values.round(3), edges.ravel(), halves, 0, -0.0, -1.5e-300, 1e308])
    # Each tree is one tip under a root that has the value as its support and its length.
    parent, taxon = np.tile(np.array([[1, -1], [0, -1]], np.int32), len(values))
    numbers = np.column_stack([np.full(len(values), np.nan), values]).ravel()
    trees = Forest(("é",), 2 * np.arange(len(values) + 1), parent, taxon, numbers, numbers)
    assert trees.newick.splitlines() == [f"(é){v:.6g}:{v:.12g};" for v in values.tolist()]
