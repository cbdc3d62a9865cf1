"""Runs the manual's examples that use the shipped data."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def found(pattern, pages):
    return [match for page in pages for match in re.findall(pattern, page.read_text())]


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line", found(r"(?m)^ *mlsupertree (.* examples/[^|>\\\n]*)$", PAGES))
def test_commands_succeed(run, line):
    result = run(*shlex.split(line, comments=True))
    assert result.exit_code == 0, result.stderr


def test_python_examples_run(capsys):
    for code in found(r"(?s)```python\n(.*?)```", [PAGES[0], PROJECT / "docs" / "python.md"]):
        exec(code, {})
    assert "Outgroup" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = found(r"\]\(([^):#]+)[)#]", [page])
    assert [link for link in links if not (page.parent / link).exists()] == []
