"""How a subcommand is declared, and the Click command that follows from its declaration."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import click

from mlsupertree.cli.terminal import reporting, watching
from mlsupertree.options import Option, declared, flag
from mlsupertree.writing.files import STANDARD_OUTPUT, check_destinations

Result = TypeVar("Result")


@dataclass(frozen=True)
class Output(Generic[Result]):
    """A file that a command can write, with `--NAME FILE`.

    `write(result, path)` should go through `writing.files`. `implies` holds the options that
    the action needs if this file is asked for, and `suggests(path)` those that its name stands
    for. The user's own options override both. `check(path)` may refuse before the run.
    """

    name: str
    help: str
    write: Callable[[Result, str], object]
    metavar: str = "FILE"
    implies: Mapping[str, object] = field(default_factory=dict)
    suggests: Callable[[str], Mapping[str, object]] = lambda _: {}
    check: Callable[[str], object] | None = None


@dataclass(frozen=True)
class Command(Generic[Result]):
    """Calls `action(inputs, **options)` and writes its result.

    The first of the `outputs` is the main one: name it "output", and it goes to standard output
    unless `-o` is given. `argument` names the positional inputs, if there are any. `required`
    holds the action's other parameters that have no default. An action with a `monitor`
    parameter is stopped gently by Ctrl-C, and one that searches gets a progress bar.
    `shorthand` names an option whose value may also be given as a bare word.
    """

    action: Callable[..., Result]
    options: type
    outputs: tuple[Output[Result], ...]
    help: str
    argument: str | None = "trees"
    required: Mapping[str, Option] = field(default_factory=dict)
    shorthand: str | None = None

    def as_click(self, name: str) -> click.Command:
        parameters: list[click.Parameter] = []
        if self.argument:
            needed = "manifest" not in declared(self.options)
            parameters.append(click.Argument([self.argument], nargs=-1, required=needed))
        if self.shorthand:
            word = f"[{self.shorthand.upper()}]"
            parameters.append(click.Argument(["word"], required=False, metavar=word))
        parameters += [_option(*item, required=True) for item in self.required.items()]
        parameters += [_option(*item) for item in declared(self.options).items()]
        for output in self.outputs:
            flags = ["-o", "--output"] if output.name == "output" else [flag(output.name)]
            parameters.append(
                click.Option([*flags, _key(output)], metavar=output.metavar, help=output.help)
            )
        parameters.append(
            click.Option(["-q", "--quiet"], is_flag=True, help="Print only warnings and errors.")
        )
        return click.Command(name, callback=self._run, params=parameters, help=self.help)

    def _run(self, quiet: bool, word: str | None = None, **given: Any) -> None:
        inputs = [list(given.pop(self.argument))] if self.argument else []
        paths = {output.name: given.pop(_key(output)) for output in self.outputs}
        if paths.get("output", "") is None:
            paths["output"] = STANDARD_OUTPUT
        wanted = [(out, paths[out.name]) for out in self.outputs if paths[out.name] is not None]
        source = click.get_current_context().get_parameter_source
        default = click.core.ParameterSource.DEFAULT
        options = {name: value for name, value in given.items() if source(name) != default}
        if self.shorthand and word and options.setdefault(self.shorthand, word) != word:
            raise click.UsageError(f"{flag(self.shorthand)} is given twice.")
        kinds = {**declared(self.options), **self.required}
        files = [value for name, value in options.items() if kinds[name].kind == "file"]
        if inputs and not inputs[0] and "manifest" not in options:
            raise click.UsageError(f"Missing argument '{str(self.argument).upper()}...'.")

        with reporting(quiet):
            destinations = {flag(output.name): path for output, path in wanted}
            files += [*(inputs[0] if inputs else []), *_listed_files(options.get("manifest"))]
            check_destinations(destinations, _files(files))
            for output, path in wanted:
                options = {**output.implies, **output.suggests(path), **options}
                if output.check:
                    output.check(path)
            monitored = "monitor" in inspect.signature(self.action).parameters
            with watching(monitored, bar="time_limit" in kinds and not quiet) as monitor:
                result = self.action(*inputs, **options, **monitor)
                # Files first: a reader that closes the pipe early must not cost them.
                for output, path in sorted(wanted, key=lambda item: item[1] == STANDARD_OUTPUT):
                    output.write(result, path)


def _key(output: Output[Any]) -> str:
    return f"{output.name}_path"


def _listed_files(manifest: str | None) -> list[str]:
    if manifest is None or not os.path.isfile(manifest):  # A pipe can be read only once.
        return []
    from mlsupertree.reading.tables import read_manifest

    return [str(entry.path) for entry in read_manifest(manifest, [])]


def _files(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        yield path
        if os.path.isdir(path):
            for folder, _, names in os.walk(path):
                yield from (os.path.join(folder, name) for name in names)


def _option(name: str, option: Option, required: bool = False) -> click.Option:
    """Click only parses: ranges and defaults are applied by the action."""
    settings: dict[str, Any] = {"help": option.help, "metavar": option.metavar}
    spelling = flag(name)
    if option.kind == "flag":
        settings["is_flag"] = True
        if option.default:
            spelling += "/--no-" + spelling[2:]
    elif option.kind == "choice":
        settings["type"] = click.Choice(option.choices)
    elif option.kind in ("int", "float"):
        settings["type"] = int if option.kind == "int" else float
    elif option.kind == "names":
        settings.update(multiple=True, metavar=option.metavar or "NAME")
    elif option.kind == "file":
        settings["metavar"] = option.metavar or "FILE"
    if option.default not in (None, ()):
        settings.update(default=option.default, show_default=option.default is not False)
    return click.Option([spelling, name], required=required, **settings)
