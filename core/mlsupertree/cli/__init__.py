"""The `mlsupertree` command. A subcommand's code is loaded only when it is asked for."""

from __future__ import annotations

import gc
import os
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

import click

from mlsupertree.version import VERSION

if TYPE_CHECKING:
    from mlsupertree.cli.command import Command

# Each name has a module beside this one, which declares a `COMMAND`.
COMMANDS: tuple[str, ...] = (
    # supertrees
    "infer",
    "species-tree",
    "score",
    "compare",
    # matrices and checks
    "mrp-matrix",
    "check",
    # sequences and simulation
    "gene-trees",
    "simulate",
    "consistency",
)


def declaration(name: str) -> Command[object]:
    """A subcommand's inputs, options and outputs, for wrappers to be checked against."""
    return import_module(f"{__name__}.{name.replace('-', '_')}").COMMAND


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return declaration(cmd_name).as_click(cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="mlsupertree", message="%(prog)s %(version)s")
def group() -> None:
    """One tree from many: maximum-likelihood supertrees, MRP, and species trees."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the command, and exits."""
    # Nothing here gains from threaded BLAS, whose idle threads spin as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    try:
        group(arguments, prog_name="mlsupertree")
    finally:
        gc.freeze()  # Spares the collections at exit.
