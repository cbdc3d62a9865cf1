"""Runs the manual's examples, and checks its links and the options that it names."""

import doctest
import re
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
FOREIGN = ("qiime2.md", "galaxy.md", "benchmarks.md")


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


@pytest.mark.parametrize(
    "module",
    ["commands.check", "commands.mrp_matrix", "commands.infer", "commands.place", "library"],
)
def test_docstring_examples_hold(module):
    failed, tried = doctest.testmod(import_module(f"mlsupertree.{module}"))
    assert tried and not failed


def test_options_exist():
    known = {"--help", "--gcf"}  # The second is IQ-TREE's.
    for name in COMMANDS:
        known.update(*(option.opts for option in click_command(name).params))
    for page in PAGES:
        if page.name not in FOREIGN:
            assert set(found(r"`(--[a-z][a-z-]*)", page)) - known == set(), page.name


@each_page(r"\]\(")
def test_links_lead_somewhere(page):
    for path, anchor in found(r"\]\(([^):#]*)(?:#([^)]+))?\)", page):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = found(r"(?m)^#+ (.*)$", target)
            anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{path}#{anchor}"
