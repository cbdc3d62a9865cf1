"""Settings and fixtures that all tests share."""

import pytest
from click.testing import CliRunner
from hypothesis import settings

from mlsupertree.cli import group

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """`run("infer", ...)` runs the command in an empty folder, and gives Click's result."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, stdin=None):
        return CliRunner().invoke(group, list(map(str, arguments)), stdin, catch_exceptions=False)

    return invoke
