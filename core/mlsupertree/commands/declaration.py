"""How a command is declared, and the Python function that follows from its declaration."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

from mlsupertree.errors import with_keywords
from mlsupertree.monitor import Monitor
from mlsupertree.notes import Notes
from mlsupertree.options import Option, checked, declared
from mlsupertree.result import Output, Result
from mlsupertree.trees.profile import InputFile
from mlsupertree.writing.summary import Record

if TYPE_CHECKING:
    from mlsupertree.diagnostics.outliers import Outliers
    from mlsupertree.taxonomy.classification import Classification

Made = TypeVar("Made", bound=Result)
_ARGUMENTS = {
    "trees": "The source trees: a path to a file or folder, an open file, `Newick(text)`, or a "
    "tree object; alone, in a list, or in a mapping from their names.",
    "alignments": "A path to a file or folder, a mapping from names to aligned sequences, or a "
    "Biopython alignment; alone or in a list.",
}
_HELPERS = {
    "monitor": (Monitor, "Follows the run, and can stop it."),
    "executor": (Executor, "Runs the independent jobs, in place of threads."),
}


@dataclass(eq=False)
class Run:
    """One call of a command. `files` gathers what it has read."""

    command: str
    options: Any  # checked and complete; it serves for each group's `TypedDict`
    monitor: Monitor = field(default_factory=Monitor)
    executor: Executor | None = None
    notes: Notes = field(default_factory=Notes)
    files: list[InputFile] = field(default_factory=list)
    classification: Classification | None = None  # of its taxa, if it has read a taxonomy
    merged: set[str] = field(default_factory=set)  # the tips that --rank made
    clades: Mapping[str, set[str]] | None = None  # the taxa of each of --clades
    outliers: Outliers | None = None  # if it has looked for them
    defaults: Mapping[str, Any] | None = None  # of its options

    def record(self) -> Record:
        return Record.of(self.command, self.options, self.files, self.notes, self.defaults)


@dataclass(frozen=True, eq=False)
class Command:
    """`required` options have no default. `shorthand` is one that may be given as a bare word."""

    name: str
    help: str
    options: Mapping[str, Option]
    headings: Mapping[str, str]  # of each option, in `--help`
    outputs: tuple[Output, ...]
    function: Callable[..., Result]
    argument: str | None  # what the positional inputs are
    required: tuple[str, ...]
    shorthand: str | None


def command(
    groups: Sequence[type],
    help: str,
    *,
    required: tuple[str, ...] = (),
    shorthand: str | None = None,
) -> Callable[[Callable[..., Made]], Callable[..., Made]]:
    """Makes `body(run, inputs)` a function with a documented keyword for each option of `groups`.

    `help` is for the command line, and the body's docstring for Python.
    """

    def declare(body: Callable[..., Made]) -> Callable[..., Made]:
        name, types = body.__name__.replace("_", "-"), dict(body.__annotations__)
        result, _ = types.pop("return"), types.pop("run")
        argument = next(iter(types), None)
        options: dict[str, Option] = {}
        headings = {}
        for group in groups:
            for key, option in declared(group).items():
                options[key], headings[key] = option, group.__doc__ or ""
                types[key] = get_args(group.__annotations__[key])[0]
                if option.kind == "choice":
                    types[key] = Literal[option.choices]
        helpers = [*["monitor"] * ("effort" in options or "scheduler" in options)]
        helpers += ["executor"] * ("scheduler" in options)
        types |= {key: _HELPERS[key][0] | None for key in helpers}
        positional = [*filter(None, [argument]), *required]

        def function(*values: Any, **given: Any) -> Made:
            if unknown := given.keys() - types.keys():
                raise TypeError(f"unknown option {min(unknown)!r}; known are {', '.join(options)}")
            given = signature.bind(*values, **given).arguments
            inputs = [given.pop(argument)] if argument else []
            monitor, executor = given.pop("monitor", None), given.pop("executor", None)
            run = Run(name, checked(options, given), monitor or Monitor(), executor)
            run.defaults = checked(options, {})
            return body(run, *inputs)

        def parameter(key: str) -> inspect.Parameter:
            kind, shown = inspect.Parameter, _type_name(key, types[key], options.get(key))
            if key in positional:
                return kind(key, kind.POSITIONAL_OR_KEYWORD, annotation=shown)
            default = options[key].default if key in options else None
            return kind(key, kind.KEYWORD_ONLY, default=default, annotation=shown)

        keys = dict.fromkeys([*positional, *types])
        signature = inspect.Signature([*map(parameter, keys)], return_annotation=result.__name__)
        outputs = tuple(each for each in result.OUTPUTS if each.options <= options.keys())
        vars(function).update(
            __signature__=signature,
            command=Command(
                name, help, options, headings, outputs, function, argument, required, shorthand
            ),
        )
        function.__module__ = body.__module__
        function.__name__ = function.__qualname__ = body.__name__
        function.__annotations__ = {**types, "return": result}
        function.__doc__ = _docstring(body, signature, options, result)
        return function

    return declare


def _type_name(key: str, type_: Any, option: Option | None) -> str:
    """Short, for the unions behind `TreeInput` and the like fill several lines."""
    if option is None:
        known = {"trees": "TreeInput", "alignments": "AlignmentInput"}
        return known.get(key) or f"{key.capitalize()} | None"
    if option.kind == "choice":
        return f"Literal[{', '.join(map(repr, option.choices))}]"
    if option.kind == "file":
        text = str(type_)
        name = "TreeInput" if "Newick" in text else "TableInput" if "Iter" in text else "PathLike"
    else:
        names = {"flag": "bool", "text": "str", "names": "str | Sequence[Any]"}
        name = names.get(option.kind or "", str(option.kind))
    return name + " | None" * (option.default is None)


def _docstring(
    body: Callable[..., Any],
    signature: inspect.Signature,
    options: Mapping[str, Option],
    made: type,
) -> str:
    text, heading, examples = inspect.cleandoc(body.__doc__ or "").partition("Examples\n-")
    lines = [text.rstrip(), "", "Parameters", "----------"]
    for key, each in signature.parameters.items():
        default = "" if each.default is each.empty else f", default {each.default!r}"
        meaning = options[key].help if key in options else _ARGUMENTS.get(key) or _HELPERS[key][1]
        lines += [f"{key} : {each.annotation}{default}", f"    {with_keywords(meaning)}"]
    summary = (made.__doc__ or "").partition("\n")[0]
    lines += ["", "Returns", "-------", made.__name__, f"    {summary}", "", heading + examples]
    return "\n".join(lines).rstrip()
