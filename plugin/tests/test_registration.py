"""The plugin offers what the command offers, as the framework wants it."""

import subprocess
import sys

import pytest
from helpers import ACTIONS, PLUGINS
from qiime2.plugin import Citations
from qiime2.sdk.usage import ExecutionUsage

from mlsupertree.citations import BIBTEX
from mlsupertree.commands import COMMANDS, declared_command
from mlsupertree.methods.registry import METHODS
from q2_mlsupertree.plugin_setup import CITATIONS

ACTIONS_OF = {name: [name.replace("-", "_")] for name in COMMANDS} | {
    "check": ["check", "clean"],
    "simulate": ["simulate_trees", "simulate_alignments"],
}
# Every difference from the command's options stands here.
NOT_OFFERED = {"manifest", "scheduler", "resume"}
LEFT_OUT = {
    **dict.fromkeys(
        ["infer", "species_tree", "score"], frozenset(["rooted", "midpoint", "auto_root"])
    ),
    "simulate_trees": {"sites", "mutation_rate"},
    "simulate_alignments": {"beta", "rooted"},
}
ADDED = {"trees", "drop", "root", "votes", "plots", "plot_formats"}
ADDED |= {"alignments", "alignment_set", "names"}
SHARED_OUT = {"simulate": "model"}  # Each of the command's actions has some of its choices.
PAIRS = [(command, action) for command, actions in ACTIONS_OF.items() for action in actions]


@pytest.mark.parametrize(("command", "action"), PAIRS)
def test_options_are_those_of_the_command(command, action):
    specs = ACTIONS[action].signature.signature_order
    options = declared_command(command).options
    offered = options.keys() - NOT_OFFERED - LEFT_OUT.get(action, set())
    assert specs.keys() - ADDED == offered
    for name in offered - {SHARED_OUT.get(command)} - {*declared_command(command).required}:
        option, spec = options[name], specs[name]
        assert spec.default == (None if option.default == () else option.default), name
        wrap = (lambda value: [value]) if option.kind == "names" else (lambda value: value)
        if option.choices:
            assert all(wrap(choice) in spec.qiime_type for choice in option.choices), name
            assert wrap("no such choice") not in spec.qiime_type, name
        for limit, beyond in (option.minimum, -1), (option.maximum, 1):
            if limit is not None:
                assert limit in spec.qiime_type and limit + beyond not in spec.qiime_type, name


@pytest.mark.parametrize(("command", "name"), SHARED_OUT.items())
def test_each_choice_has_one_action(command, name):
    types = [ACTIONS[each].signature.parameters[name].qiime_type for each in ACTIONS_OF[command]]
    for choice in declared_command(command).options[name].choices:
        assert sum(choice in each for each in types) == 1, choice


@pytest.mark.parametrize("action", ["infer", "score", "compare"])
def test_every_method_is_cited(action):
    cited = {citation.fields["title"] for citation in ACTIONS[action].citations}
    keys = {key for method in METHODS for key in method.citations()}
    assert {CITATIONS[key].fields["title"] for key in keys} <= cited


@pytest.mark.parametrize("name", ACTIONS)
def test_everything_is_described_and_cited(name):
    action = ACTIONS[name]
    assert action.description and action.citations and action.examples
    specs = {**action.signature.signature_order, **action.signature.outputs}
    specs.pop("visualization", None)
    assert all(spec.has_description() for spec in specs.values())
    assert [key for key, spec in specs.items() if " --" in spec.description] == []


@pytest.mark.parametrize(
    ("action", "example"), [(name, each) for name in ACTIONS for each in ACTIONS[name].examples]
)
def test_usage_examples_run(action, example):
    ACTIONS[action].examples[example](use := ExecutionUsage())
    assert use.render()


def test_citations_are_as_the_framework_would_read_them():
    assert dict(Citations.load(str(BIBTEX)).items()).keys() == CITATIONS.keys()
    for key, record in Citations.load(str(BIBTEX)).items():
        assert (record.type, record.fields.keys()) == ("article", CITATIONS[key].fields.keys())
        assert record.fields["title"] == CITATIONS[key].fields["title"]
    assert PLUGINS["mlsupertree"].citations


def test_registering_loads_none_of_the_library_but_its_errors():
    code = (
        "import sys, q2_types.plugin_setup; before = set(sys.modules);"
        "import q2_mlsupertree.plugin_setup; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    light = {"", ".version", ".errors"}
    others = {name for name in loaded if not name.startswith(("q2_mlsupertree", "qiime2"))}
    assert others == {"mlsupertree" + name for name in light}
