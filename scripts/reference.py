"""Writes the manual's pages of commands and options from their declarations."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mlsupertree.cli.subcommand import Subcommand
from mlsupertree.commands import COMMANDS, declared_command
from mlsupertree.commands.declaration import Command
from mlsupertree.options import Option, flag
from mlsupertree.result import Output

PROJECT = Path(__file__).parents[1]
REFERENCE = PROJECT / "docs" / "reference"
GALAXY_LABELS = PROJECT / "galaxy_tools" / "tools" / "labels.json"
STAMP = "<!-- Written by scripts/reference.py from the declarations. Do not edit. -->"
OUTPUTS = "Outputs"

# The pages that explain a command, or the options under a heading, in the order of the sections
EXPLAINED_IN = {
    "Reading the trees": ["inputs.md", "tables.md"],
    "Criterion": ["../methods/criteria.md"],
    "Search": ["../methods/search.md"],
    "Rooting": ["../methods/lengths.md#the-root"],
    "Support and uncertainty": ["../methods/probabilities.md", "../methods/uncertainty.md"],
    "Taxonomy": ["../methods/taxonomy.md"],
    "Dates": ["../methods/dates.md"],
    "Conflict": ["../methods/gene-flow.md"],
    "Outliers": ["../methods/outliers.md"],
    "Running": ["running.md", "cluster.md"],
    OUTPUTS: ["outputs.md", "pictures.md"],
    "Model": ["../methods/simulation.md"],
    "infer": ["../tutorials/supertree.md", "../methods/criteria.md"],
    "species-tree": ["../tutorials/species-tree.md", "../methods/species-trees.md"],
    "score": ["running.md#scoring-a-tree-from-elsewhere"],
    "compare": ["../methods/uncertainty.md"],
    "place": ["../methods/placement.md"],
    "mrp-matrix": ["../methods/mrp.md"],
    "check": ["check.md"],
    "gene-trees": ["../methods/gene-trees.md"],
    "simulate": ["../methods/simulation.md"],
    "consistency": ["../methods/simulation.md"],
}
# What stands for an option that QIIME 2 lacks. The plugin's tests hold this against its actions.
IN_QIIME2 = {
    "rooted": "`--p-root inputs` in the actions that have `--p-root`",
    "midpoint": "`--p-root midpoint`",
    "auto_root": "`--p-root auto`",
    **dict.fromkeys(["manifest", "scheduler", "resume"], "not offered"),
}
QIIME2_ACTIONS = {
    "check": ["check", "clean"],
    "simulate": ["simulate-trees", "simulate-alignments"],
}

COMMANDS_HEAD = """# Commands

Each command is also a Python function, a Galaxy tool and a QIIME 2 action. `mlsupertree COMMAND
--help` shows what this page and [the options](options.md) say. [Running a command](running.md)
tells where the results and the messages go."""
OPTIONS_HEAD = """# Options

Every option of every [command](commands.md) is described here, once. Unless its entry says
otherwise, an option such as `--min-support` is the keyword `min_support` in [Python](python.md) and
the parameter `--p-min-support` in [QIIME 2](qiime2.md#parameters), where a file becomes an artifact
or metadata. An output such as `--branches` is the result's method `write_branches` in Python, and
in QIIME 2 it is an artifact or a part of the [record](qiime2.md#records)."""


@dataclass
class Entry:
    """An option or an output, with the commands in which it means the same."""

    name: str
    section: str
    text: str
    facts: list[str]
    commands: list[str] = field(default_factory=list)
    title: str = ""

    @property
    def link(self) -> str:
        return f"[`{flag(self.name)}`](options.md#{_anchor(self.title)})"


def pages() -> dict[Path, str]:
    commands = [declared_command(name) for name in COMMANDS]
    entries = _entries(commands)
    parts = {
        "commands.md": [COMMANDS_HEAD, *(b for each in commands for b in _command(each, entries))],
        "options.md": [OPTIONS_HEAD, *_options(entries)],
    }
    return {REFERENCE / name: "\n\n".join([STAMP, *part]) + "\n" for name, part in parts.items()}


def _entries(commands: Sequence[Command]) -> list[Entry]:
    """In the order of the page. What one command has to itself stands under that command."""
    users = defaultdict(set)
    for command in commands:
        for heading in command.headings.values():
            users[heading].add(command.name)
    merged: dict[tuple[str, str], Entry] = {}
    for command in commands:
        for entry in _entries_of(command):
            merged.setdefault((entry.name, entry.text), entry).commands.append(command.name)
    for entry in merged.values():
        if len(entry.commands) == 1 and len(users[entry.section]) < 2:
            entry.section = entry.commands[0]
    order = [*EXPLAINED_IN, *(entry.section for entry in merged.values())]
    entries = sorted(merged.values(), key=lambda entry: order.index(entry.section))
    titles = set()
    for entry in entries:
        entry.title = f"`{flag(entry.name)}`"
        if entry.title in titles:
            entry.title += f" of {_joined(entry.commands)}"
        titles.add(entry.title)
    return entries


def _entries_of(command: Command) -> Iterator[Entry]:
    labels = json.loads(GALAXY_LABELS.read_text("utf-8"))[command.name]
    shown = {spelling: each for each in Subcommand(command).params for spelling in each.opts}

    def entry(name: str, section: str, text: str, facts: list[str]) -> Entry:
        if label := labels.get(flag(name)):
            facts.append(f"Galaxy: *{label}*.")
        return Entry(name, section, text, facts)

    for name, option in command.options.items():
        facts = [*_values(option, name in command.required)]
        facts += [f"QIIME 2: {IN_QIIME2[name]}."] if name in IN_QIIME2 else []
        yield entry(name, command.headings[name], option.help, facts)
    text = "Write the main result to this file, and not to standard output."
    yield Entry("output", OUTPUTS, text, ["Short form: `-o`.", "Python: `write`."])
    for output in command.outputs[1:]:
        yield entry(output.name, OUTPUTS, output.help, _in_python(output))
    for name, section in ("skip_missing", OUTPUTS), ("quiet", "Running"):
        param = shown[flag(name)]
        short = [f"Short form: `{each}`." for each in param.opts if each != flag(name)]
        yield Entry(name, section, param.help, [*short, "Only on the command line."])


def _values(option: Option, required: bool) -> Iterator[str]:
    least, most = (_number(each) for each in (option.minimum, option.maximum))
    limits = f" from {least} to {most}" if least and most else f" of {least} or more" * bool(least)
    takes = {
        "flag": "no value",
        "choice": _joined([f"`{choice}`" for choice in option.choices], "or"),
        "int": f"a whole number{limits}",
        "float": f"a number{limits}",
        "text": "text",
        "names": "one or more values",
        "file": "a file",
    }
    yield f"Takes {takes[option.kind]}{', and is required' * required}."
    if option.default not in (None, ()) and option.default is not False:
        is_text = isinstance(option.default, str | bool)
        yield f"Default: {f'`{option.default}`' if is_text else _number(option.default)}."


def _in_python(output: Output) -> list[str]:
    if output.with_main:
        return [f"Python: the keyword `{output.name}` of `write`."]
    return [] if output.method == f"write_{output.name}" else [f"Python: `{output.method}`."]


def _options(entries: Sequence[Entry]) -> Iterator[str]:
    for section in dict.fromkeys(entry.section for entry in entries):
        members = [entry for entry in entries if entry.section == section]
        usual = max((each.commands for each in members), key=[e.commands for e in members].count)
        yield f"## {_section_title(section)}"
        where = "" if section in COMMANDS else f"Unless noted, these belong to {_named(usual)}."
        if lead := f"{where} {_see(section)}".strip():
            yield _paragraph(lead)
        for entry in members:
            own = [] if entry.commands == usual else [f"In {_named(entry.commands)}."]
            yield f"### {entry.title}"
            yield _paragraph(_markdown(entry.text))
            if facts := " ".join([*own, *entry.facts]):
                yield _paragraph(facts)


def _command(command: Command, entries: Sequence[Entry]) -> Iterator[str]:
    name = command.name
    words = [f"{command.argument.upper()}..."] if command.argument else []
    words += [f"[{command.shorthand.upper()}]"] if command.shorthand else []
    words += [f"{flag(each)} FILE" for each in command.required]
    yield f"## {name}"
    yield f"`mlsupertree {' '.join([name, *words])} [OPTIONS]`"
    yield _paragraph(f"{_markdown(command.help)} {_see(name)}")
    actions = _joined([f"`{each}`" for each in QIIME2_ACTIONS.get(name, [name])])
    yield _paragraph(
        f"Python: `mlsupertree.{command.function.__name__}`. Galaxy: *mlsupertree {name}*. "
        f"QIIME 2: {actions}."
    )
    rows = defaultdict(list)
    outputs = {output.name for output in command.outputs}
    for entry in entries:
        if name in entry.commands:
            heading = OUTPUTS if entry.name in outputs else command.headings.get(entry.name)
            rows[heading or entry.section].append(entry.link)
    order = sorted(rows, key=lambda heading: (heading == OUTPUTS, heading in EXPLAINED_IN))
    lines = (f"| {heading} | {', '.join(rows[heading])} |" for heading in order)
    yield "\n".join(["| topic | options |", "|---|---|", *lines])


def _section_title(section: str) -> str:
    return f"Only in {section}" if section in COMMANDS else section


def _see(topic: str) -> str:
    links = []
    for target in EXPLAINED_IN.get(topic, []):
        path, _, anchor = target.partition("#")
        headings = re.findall(r"(?m)^#+ (.*)$", (REFERENCE / path).read_text("utf-8"))
        title = next(each for each in headings if not anchor or _anchor(each) == anchor)
        links.append(f"[{title}]({target})")
    return f"See {_joined(links)}." if links else ""


def _named(commands: Sequence[str]) -> str:
    if len(commands) == len(COMMANDS):
        return "every command"
    return _joined([f"`{name}`" for name in commands])


def _joined(words: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.12g}"


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _markdown(text: str) -> str:
    """Flags become code, and the star of PAUP* or Q* stays a star."""
    return re.sub(
        r"`[^`]*`|(--[a-z][a-z-]*)", lambda m: f"`{m[1]}`" if m[1] else m[0], text
    ).replace("*", r"\*")


def _paragraph(text: str) -> str:
    text = " ".join(text.split()).replace(" - ", " `-` ")  # At a line's start it would be a bullet.
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
