"""Runs the manual's examples, and checks its links and the options that it names."""

import csv
import doctest
import re
import runpy
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from mlsupertree.cli.subcommand import Subcommand
from mlsupertree.commands import COMMANDS, declared_command

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
COMMAND = r"(?m)^ {4,}mlsupertree (.*)$"
PYTHON = r"(?s)```python\n(.*?)```"
# These pages name other programs' options. The wrappers' own tests run their examples.
FOREIGN = (
    "qiime2.md",
    "unifrac.md",
    "galaxy.md",
    "galaxy-admin.md",
    "benchmarks.md",
    "installing.md",
)
TUTORIALS = runpy.run_path(str(PROJECT / "scripts" / "tutorials.py"))
# What each tutorial's text says of its tables, beyond what the numbers' slack would let change.
CLAIMS = {
    "README.md": {},
    "supertree.md": {
        "fit.tsv": lambda rows: (
            {row["tree"] for row in rows if row["contradicted"] != "0"} == {"plumage"}
        ),
    },
    "species-tree.md": {
        "branches.tsv": lambda rows: (
            [
                (row["clade"].count("Corvel"), float(row["polytomy_p"]) > 0.2)
                for row in rows
                if float(row["support"]) < 0.95
            ]
            == [(2, True)]
        ),
        "flow.tsv": lambda rows: 0.2 < float(rows[0]["share"]) < 0.3,
    },
}


def found(pattern, page):
    return re.findall(pattern, page.read_text())


def each_page(pattern):
    pages = [page for page in PAGES if found(pattern, page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def click_command(name):
    return Subcommand(declared_command(name))


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    # mrp.md scores the tree that RAxML would have written.
    shutil.copy(PROJECT / "examples" / "true.nwk", tmp_path / "RAxML_bestTree.m")
    monkeypatch.chdir(tmp_path)


@each_page(COMMAND)
def test_commands_succeed_in_order(run, page):
    for line in found(COMMAND, page):
        name, *arguments = shlex.split(line, comments=True)
        if "--scheduler" in arguments:  # test_dask.py starts a scheduler of its own.
            click_command(name).make_context(name, arguments)
            continue
        if name == "consistency" and "--replicates" not in arguments:
            arguments += ["--replicates", "1"]
        result = run(name, *arguments)
        assert result.exit_code == 0, f"{line}\n{result.stderr}"


@each_page(PYTHON)
def test_python_examples_run(capsys, page):
    for code in found(PYTHON, page):
        exec(code, {})
        output = capsys.readouterr().out
        assert "result.newick" not in code or "Outgroup" in output


@each_page(r"```sh\nmlsupertree ")
def test_tutorials_show_what_their_commands_give(page, tmp_path):
    shown = page.read_text()
    now = TUTORIALS["followed"](shown, tmp_path)
    assert TUTORIALS["as_shown"](shown, now).split() == shown.split(), "run make tutorials"
    pictures = TUTORIALS["pictures"](shown, tmp_path)
    assert pictures and all(picture.exists() for picture in pictures)
    for name, holds in CLAIMS[page.name].items():
        with open(name, newline="") as file:
            assert holds(list(csv.DictReader(file, delimiter="\t"))), name


@pytest.mark.parametrize(
    ("now", "is_near"),
    [("14 of 2,100 at 0.93.", True), ("12 of 2,000 at 1.", False), ("15 of 2,000 at 0.8.", False)],
)
def test_shown_numbers_may_differ_only_a_little(now, is_near):
    shown = "15 of 2,000 at 1."
    assert (TUTORIALS["as_shown"](shown, now) == shown) == is_near


def test_the_reference_is_current():
    for page, text in runpy.run_path(str(PROJECT / "scripts" / "reference.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, "run make generated"


@pytest.mark.parametrize(
    "module",
    ["commands.check", "commands.mrp_matrix", "commands.infer", "commands.place", "library"],
)
def test_docstring_examples_hold(module):
    failed, tried = doctest.testmod(import_module(f"mlsupertree.{module}"))
    assert tried and not failed


def test_options_exist():
    known = {
        "--help",
        "--gcf",
        "--root",
        "--length",
        "--mode",
    }  # The last four are other programs'.
    for name in COMMANDS:
        known.update(*(option.opts for option in click_command(name).params))
    for page in PAGES:
        if page.name not in FOREIGN:
            assert set(found(r"`(--(?!p-)[a-z][a-z-]*)", page)) - known == set(), page.name


@each_page(r"\]\(")
def test_links_lead_somewhere(page):
    for path, anchor in found(r"\]\(([^):#]*)(?:#([^)]+))?\)", page):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = found(r"(?m)^#+ (.*)$", target)
            anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{path}#{anchor}"
