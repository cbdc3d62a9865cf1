"""Where each option stands in its tool's form.

Stored workflows name a parameter by its path through these, so a released one never moves. An
option that is not named here goes to the methods that take it, or else to the part of the form that
has most of the options under its heading in `--help`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mlsupertree.commands.declaration import Command
from mlsupertree.methods.method import Method
from mlsupertree.methods.registry import METHODS

# The tool sets the first two, and Galaxy schedules the jobs.
NOT_SHOWN = {"manifest", "threads", "scheduler", "resume"}


@dataclass
class Required:
    """A number that this part of the form cannot do without, and what it starts as."""

    name: str
    value: float


@dataclass
class Hidden:
    """A flag that the form no longer shows here, and that a stored workflow may have set."""

    name: str


@dataclass
class Section:
    name: str
    title: str
    items: list[Item]
    help: str = ""


@dataclass
class Switch:
    """A conditional on an option. With `choices`, `test` is a parameter of the form's own.

    A case that is named after a flag gives that flag.
    """

    name: str
    test: str
    cases: dict[str, list[Item]]
    label: str = ""
    choices: Sequence[str] = ()
    help: str = ""


Item = str | Required | Hidden | Section | Switch


def _section(name: str, title: str, options: str, help: str = "") -> Section:
    return Section(name, title, [*options.split()], help)


def _model(of_cfn: list[Item]) -> list[Item]:
    truths = "A random tree", "A tree from the history"
    models: dict[str, list[Item]] = {
        "coalescent": ["beta", "rooted"],
        "exponential": [Required("beta", 2), "rooted"],
        "cfn": of_cfn,
        "coalescent-cfn": ["sites", "mutation_rate"],
    }
    return [
        Switch("truth", "source", {"random": ["taxa"], "history": ["tree"]}, "True tree", truths),
        "scale",
        Switch("process", "model", models),
        _section("sampling", "Missing taxa", "missing subsets subsets_from"),
    ]


def _rooting() -> Switch:
    """A step that was saved without `way` keeps only the values of the case called None."""
    ways: dict[str, tuple[str, list[Item]]] = {
        "None": (
            "On an outgroup, if you name one",
            ["outgroup", Hidden("midpoint"), Hidden("rooted")],
        ),
        "--auto-root": ("By gene duplications or a clock", []),
        "--midpoint": ("At the midpoint of the longest path", []),
        "--rooted": ("As the source trees are rooted", []),
    }
    return Switch(
        "rooting",
        "way",
        {value: items for value, (_, items) in ways.items()},
        "Root the tree",
        [text for text, _ in ways.values()],
        "Only the last choice uses the roots of the source trees. The midpoint and the clock need "
        "branch lengths.",
    )


def _named(command: str) -> list[Item]:
    objective = Switch("objective", "criterion", {"ml": [Switch("distance", "metric", {})]})
    rooting = _rooting()
    reading = _section(
        "reading",
        "Weights, support and names",
        "weights groups ranked one_vote_per burnin min_support support_field support_scale "
        "rename map taxon_pattern multi_copy largest_group",
    )
    uncertainty = _section(
        "uncertainty",
        "Support and uncertainty",
        "support collapse bootstrap bootstrap_effort ties max_ties consensus_method num_samples",
        "The criterion bayes takes no bootstrap and lists no equally good trees. Quartets and "
        "triplets draw no trees from the posterior." * (command == "infer"),
    )
    classification = _section("classification", "Taxonomy", "taxonomy rank complete fold")
    conflict = _section("conflict", "Conflict", "prune_outliers clades strong_support bar_branches")
    dating = _section("dating", "Dates", "dates calibrations")
    search = _section("search", "Search", "seed effort time_limit runs start constraint")
    tests = _section("search", "Search and resampling", "seed effort time_limit resamples")
    matrix = _section("matrix", "Coding", "coding support_weights repeat_columns plain_names")
    families = _section("families", "Gene families", "duplication loss transfer")
    designs = {"custom": _model([]), "mrp": ["beta"], "lineage-sorting": ["beta"]}
    layouts: dict[str, list[Item]] = {
        "infer": [
            rooting,
            objective,
            reading,
            classification,
            dating,
            conflict,
            uncertainty,
            search,
        ],
        "species-tree": [
            rooting,
            "weighting",
            "lengths",
            "copies",
            reading,
            classification,
            dating,
            replace(conflict, items=["gene_flow_fdr", *conflict.items]),
            uncertainty,
            search,
        ],
        "score": [
            "tree",
            rooting,
            objective,
            "keep_lengths",
            reading,
            classification,
            dating,
            conflict,
            uncertainty,
            "seed",
        ],
        "place": ["tree", "rooted", reading, "seed"],
        "compare": ["candidates", "clade", "rooted", objective, reading, tests],
        "mrp-matrix": ["format", "rooted", matrix, reading],
        "check": ["rooted", reading, conflict, _section("advanced", "Coverage", "seed")],
        "gene-trees": [
            "method",
            _section("advanced", "Reading and searching", "data_type full_names effort seed"),
        ],
        "simulate": [*_model(["sites"]), families, "count", "seed"],
        "consistency": [
            Switch("design", "experiment", designs),
            _section("trials", "Estimators and samples", "estimators sizes replicates target seed"),
        ],
    }
    return layouts.get(command, [])


def layout(command: Command) -> list[Item]:
    """The whole form. A flag that an output implies is left to that output, unless it is named."""
    form = _named(command.name)
    for items in _lists(form):
        items[:] = [each for each in items if not isinstance(each, str) or each in command.options]
    form = [each for each in form if not isinstance(each, Section) or each.items]
    placed = {name for items in _lists(form) for item in items for name in _options(item)}
    implied = {name for output in command.outputs for name in output.implies}
    for name, option in command.options.items():
        if name in placed | NOT_SHOWN or (name in implied and option.kind == "flag"):
            continue
        for items in _of_methods(form, takers(command, name)) or [_beside(form, command, name)]:
            items.append(name)
    return form


def takers(command: Command, option: str) -> list[type[Method]]:
    """The methods that have the option, if it is one of theirs."""
    if "criterion" not in command.options:
        return []
    return [each for each in METHODS if any(option in g.__annotations__ for g in each.groups)]


def _of_methods(form: list[Item], methods: list[type[Method]]) -> list[list[Item]]:
    if not methods:
        return []
    found = (item for items in _lists(form) for item in items if isinstance(item, Switch))
    cases = {switch.test: switch.cases for switch in found}
    return [
        cases["metric"].setdefault(method.metric, [])
        if method.criterion == "ml"
        else cases["criterion"].setdefault(method.criterion, [])
        for method in methods
    ]


def _beside(form: list[Item], command: Command, name: str) -> list[Item]:
    """The part that has most of the option's heading, which is new if none has any."""
    heading = command.headings[name]

    def kin(items: list[Item]) -> int:
        return sum(command.headings.get(key) == heading for item in items for key in _options(item))

    if kin(best := max([form, *(s.items for s in form if isinstance(s, Section))], key=kin)):
        return best
    form.append(section := Section(f"{heading.split()[0].lower()}_options", heading, []))
    return section.items


def _options(item: Item) -> list[str]:
    if isinstance(item, Section):
        return []
    if isinstance(item, Switch):
        return [item.test, *(case[2:].replace("-", "_") for case in item.cases if case[:2] == "--")]
    return [item if isinstance(item, str) else item.name]


def _lists(items: list[Item]) -> Iterator[list[Item]]:
    yield items
    for item in items:
        if isinstance(item, Section):
            yield from _lists(item.items)
        elif isinstance(item, Switch):
            for case in item.cases.values():
                yield from _lists(case)
