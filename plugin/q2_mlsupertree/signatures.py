"""Declares an action: its signature follows from the library's own declarations of options."""

import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from qiime2.core import exceptions
from qiime2.plugin import Bool, Choices, Float, Int, List, Range, Str

from mlsupertree.errors import SupertreeError
from mlsupertree.notes import logger
from mlsupertree.options import Option
from q2_mlsupertree.declarations import commands

REQUIRED: Any = object()
_FLAG = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)")
# From 2026 on, `qiime` shows this kind of warning even without --verbose.
_WARNING = getattr(exceptions, "RachisWarning", UserWarning)


class Field(NamedTuple):
    """An input or a parameter. `convert` turns its view into what the action's function takes."""

    name: str
    type: Any
    view: Any
    description: str
    default: Any = None
    convert: Callable[[Any], Any] | None = None
    is_input: bool = False


class Output(NamedTuple):
    name: str
    type: Any
    view: Any
    description: str


Kind = Literal["method", "visualizer", "pipeline"]
Function = Callable[..., Any]


@dataclass(frozen=True)
class Action:
    kind: Kind
    function: Function
    title: str
    fields: Sequence[Field]
    outputs: Sequence[Output]
    citations: Sequence[str]


ACTIONS: list[Action] = []


def respelt(text: str, names: Iterable[str]) -> str:
    """The library's text, with the command's flags as an action with these fields calls them."""
    words = {name: f"`{name}`" for name in names}
    if "root" in words:
        words.update(rooted="`root` 'inputs'", midpoint="`root` 'midpoint'")
    return _FLAG.sub(lambda flag: words.get(flag[1].replace("-", "_"), flag[0]), text)


def parameter(name: str, option: Option) -> Field:
    """The parameter for any option but a file."""
    default = option.default
    if option.kind in ("int", "float"):
        type_, view = (Int, int) if option.kind == "int" else (Float, float)
        if option.minimum is not None or option.maximum is not None:
            type_ %= Range(option.minimum, option.maximum, inclusive_end=True)
        return Field(name, type_, view, option.help, default)
    if option.kind == "flag":
        return Field(name, Bool, bool, option.help, default)
    text = Str % Choices(*option.choices) if option.choices else Str
    if option.kind == "names":
        return Field(name, List[text], list, option.help, default or None)
    if option.kind == "file":
        raise TypeError(f"{name} is a file, so it needs an artifact or metadata in its place")
    return Field(name, text, str, option.help, default)


def declared_help(command: str, name: str) -> str:
    return commands()[command][name].help


def action(
    kind: Kind,
    title: str,
    fields: Iterable[Field],
    outputs: Sequence[Output] = (),
    citations: Sequence[str] = (),
) -> Callable[[Function], Function]:
    """Gives a function that takes `**options` the explicit signature that the framework needs.

    Its docstring is the action's description. A pipeline gets its arguments unconverted.
    """
    by_name = {field.name: field for field in fields}
    ordered = [
        field._replace(description=respelt(field.description, by_name))
        for field in sorted(by_name.values(), key=lambda field: field.default is not REQUIRED)
    ]
    converts = {} if kind == "pipeline" else {f.name: f.convert for f in ordered if f.convert}

    def declare(function: Function) -> Function:
        def run(**given: Any) -> Any:
            with _messages(by_name):
                for name, convert in converts.items():
                    given[name] = None if given[name] is None else convert(given[name])
                return function(**given)

        signed = _signed(run, kind, ordered, outputs)
        for attribute in "__module__", "__name__", "__qualname__", "__doc__":
            setattr(signed, attribute, getattr(function, attribute))
        ACTIONS.append(Action(kind, signed, title, ordered, outputs, citations))
        return signed

    return declare


def _signed(
    run: Function, kind: Kind, fields: Sequence[Field], outputs: Sequence[Output]
) -> Function:
    """Made from source, as a dataclass's `__init__` is: older frameworks ignore `__signature__`."""
    names = [field.name for field in fields]
    views: dict[str, Any] = {field.name: field.view for field in fields}
    if kind == "pipeline":
        names, views = ["ctx", *names], {}
    elif kind == "visualizer":
        names, views = ["output_dir", *names], {"output_dir": str, **views, "return": None}
    else:
        views["return"] = tuple(output.view for output in outputs)
    keywords = ", ".join(f"{name}={name}" for name in names)
    signed = eval(f"lambda {', '.join(names)}: _run({keywords})", {"_run": run})
    signed.__defaults__ = tuple(field.default for field in fields if field.default is not REQUIRED)
    signed.__annotations__ = views
    return signed


class _AsWarnings(logging.Handler):
    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(logging.WARNING)
        self.names = names

    def emit(self, record: logging.LogRecord) -> None:
        warnings.warn(respelt(record.getMessage(), self.names), _WARNING, stacklevel=1)


@contextmanager
def _messages(names: Iterable[str]) -> Iterator[None]:
    handler = _AsWarnings(names)
    if not any(isinstance(each, _AsWarnings) for each in logger.handlers):  # in a pipeline
        logger.addHandler(handler)
    try:
        yield
    except SupertreeError as error:
        raise type(error)(error.code, respelt(error.message, names)) from None
    finally:
        logger.removeHandler(handler)
