"""How an option is declared, once, for the library, the command and the wrappers.

A group of options is a `TypedDict` whose fields are `Annotated[type, Option(...)]`, and whose
docstring is their heading in `--help`.
"""

import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, TypedDict, TypeVar, cast, get_args, get_origin

from mlsupertree.errors import OptionError

Group = TypeVar("Group", bound=Mapping[str, object])
Kind = Literal["flag", "choice", "int", "float", "text", "names", "file"]

LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True)
class Option:
    """`kind` and `choices` follow from the field's type, except for "names" and "file".

    `misplaced` is the code of the error for giving the option to a method that does not take it.
    """

    default: Any
    help: str
    minimum: float | None = None
    maximum: float | None = None
    metavar: str | None = None
    kind: Kind | None = None
    choices: tuple[str, ...] = ()
    misplaced: str | None = None


class RunOptions(TypedDict, total=False):
    """Running"""

    seed: Annotated[
        int,
        Option(1, "Seed of every random choice. One seed gives one result.", 0, LARGEST_SEED),
    ]
    threads: Annotated[
        int,
        Option(0, "Threads to use; 0 uses every CPU that the process was given.", 0, 1024),
    ]


def only_in(*commands: str) -> Callable[[type[Group]], type[Group]]:
    """Marks a method's group of options that other commands have no use for."""

    def mark(group: type[Group]) -> type[Group]:
        cast(Any, group).commands = commands
        return group

    return mark


def thread_count(options: RunOptions) -> int:
    if options["threads"]:
        return options["threads"]
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def flag(name: str) -> str:
    """The option as the command spells it."""
    return "--" + name.replace("_", "-")


@cache
def declared(group: type) -> dict[str, Option]:
    """A group's options by name, with their kinds and choices filled in."""
    kinds: dict[object, Kind] = {bool: "flag", int: "int", float: "float", str: "text"}
    options = {}
    for name, annotation in group.__annotations__.items():
        value_type, option = get_args(annotation)
        if get_origin(value_type) is Literal:
            option = replace(option, kind="choice", choices=get_args(value_type))
        elif option.kind is None:
            option = replace(option, kind=kinds[(*get_args(value_type), value_type)[0]])
        options[name] = option
    return options


def complete(group: type[Group], given: Mapping[str, object]) -> Group:
    """Checks the given options, and adds the defaults of the rest."""
    return cast(Group, checked(declared(group), given))


def checked(options: Mapping[str, Option], given: Mapping[str, object]) -> dict[str, Any]:
    """As `complete`, for options of any groups."""
    if unknown := given.keys() - options.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; known are {', '.join(options)}")
    values = {name: option.default for name, option in options.items()}
    for name, value in given.items():
        if value is not None:
            values[name] = _checked(name, options[name], value)
    return values


def _checked(name: str, option: Option, value: Any) -> object:
    def error(rule: str) -> OptionError:
        return OptionError("bad-option", f"{flag(name)} must be {rule}, not {value!r}.")

    if option.kind == "choice" and value not in option.choices:
        raise error("one of " + ", ".join(option.choices))
    if option.kind == "flag":
        if value not in (True, False):
            raise error("True or False")
        return bool(value)
    if option.kind == "text" and not isinstance(value, str):
        raise error("text")
    if option.kind == "names":
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(value) if several else (str(value),)
    if option.kind == "int" and not isinstance(value, numbers.Integral):
        raise error("a whole number")
    if option.kind in ("int", "float"):
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise error("a finite number")
        number = int(cast(int, value)) if option.kind == "int" else float(value)
        if option.minimum is not None and number < option.minimum:
            raise error(f"at least {option.minimum}")
        if option.maximum is not None and number > option.maximum:
            raise error(f"at most {option.maximum}")
        return number
    return value
