"""The Galaxy tools against the commands that they wrap. This needs no Galaxy.

`make test-galaxy` runs the tools themselves.
"""

import configparser
import copy
import json
import re
import runpy
import subprocess
import sys
import xml.etree.ElementTree as ET
from functools import cache
from pathlib import Path

import pytest

from mlsupertree import Newick, OptionError, infer
from mlsupertree.citations import BIBTEX
from mlsupertree.commands import COMMANDS, declared_command
from mlsupertree.methods.registry import METHODS
from mlsupertree.options import flag
from mlsupertree.version import VERSION

PROJECT = Path(__file__).parents[1]
GALAXY = PROJECT / "galaxy_tools"

# Options that no form shows. The wrappers set the first two.
SET_BY_THE_WRAPPER = {"manifest", "threads"}
LEFT_TO_GALAXY = {"scheduler", "resume"}
# The other choices are for quartets, and for a search.
FEWER_CHOICES = [
    ("weighting", ("none", "support")),
    ("support", ("auto", "probability", "agreement", "none")),
]
# The changelog tells of these. A test on the server runs steps that were saved before them.
CHANGED_SINCE = {
    r"^(trees|alignments) type=data": r"\g<0> optional=true",
    r"^rooting\|(midpoint|rooted) .*": r"rooting|\1 type=hidden value=false",
    r"^rooting\|": "rooting=None|",
    r"^(plot_format=png) selected": r"\1",
    r"^plot_format=pdf": r"\g<0> selected",
}
TYPES = {"flag": "boolean", "int": "integer", "float": "float", "file": "data"}


@cache
def tool(name, folder=GALAXY / "tools"):
    """The tool's XML with its macros and tokens expanded, as Galaxy would."""
    roots = (ET.parse(file).getroot() for file in folder.glob("*.xml"))
    definitions = [item for root in roots if root.tag == "macros" for item in root]
    macros = {item.get("name"): item for item in definitions if item.tag == "xml"}
    root = ET.parse(folder / f"{name.replace('-', '_')}.xml").getroot()
    while (parent := root.find(".//expand/..")) is not None:
        call = parent.find("expand")
        body = copy.deepcopy(macros[call.get("macro")])
        given = {key.removeprefix("token_"): value for key, value in body.items()} | call.attrib
        substitute(body, {f"@{key.upper()}@": value for key, value in given.items()})
        for holder in body.findall(".//yield/.."):
            splice(holder, holder.find("yield"), call)
        splice(parent, call, body)
    tokens = {item.get("name"): item.text for item in definitions if item.tag == "token"}
    for _ in range(3):  # Tokens hold tokens.
        substitute(root, tokens)
    return root


def splice(parent, child, others):
    index = list(parent).index(child)
    parent[index : index + 1] = list(others)


def substitute(root, tokens):
    def filled(text):
        return re.sub("@[A-Z_]+@", lambda found: tokens.get(found[0], found[0]), text or "")

    for element in root.iter():
        element.text = filled(element.text)
        element.attrib.update({key: filled(value) for key, value in element.items()})


def options_of(name):
    command = declared_command(name)
    return command.options


def parameters(name):
    """Those that stand for an option, by its name."""
    found = tool(name).findall("inputs//param[@argument]")
    return [(param.get("argument")[2:].replace("-", "_"), param) for param in found]


def flags_to_choose_from(name):
    values = (item.get("value") for item in tool(name).iterfind("inputs//option"))
    return {value[2:].replace("-", "_") for value in values if value.startswith("--")}


def number(text):
    return float(text) if text else None


def interface(root):
    """What a stored workflow or a call of the API relies on."""

    def inputs(parent, prefix):
        for each in parent:
            path = prefix + (each.get("name") or each.get("argument", "")[2:].replace("-", "_"))
            if each.tag == "when":
                yield from inputs(each, f"{prefix[:-1]}={each.get('value')}|")
            elif each.tag != "param":
                yield from inputs(each, path + "|")
            else:
                keys = "type", "value", "checked", "optional", "multiple"
                yield " ".join([path, *(f"{k}={each.get(k)}" for k in keys if k in each.attrib)])
                for item in each.iter("option"):
                    yield f"{path}={item.get('value')}" + " selected" * ("selected" in item.attrib)

    formats = (
        " ".join(
            [data.get("name"), *(each.get("format") for each in data.iter() if each.get("format"))]
        )
        for data in root.find("outputs")
    )
    return [*inputs(root.find("inputs"), ""), *(f"output {text}" for text in formats)]


def test_the_first_releases_parameters_and_outputs_stay():
    released = json.loads((PROJECT / "test-data/released/galaxy-tools.json").read_text())
    today = {tool(name).get("id"): interface(tool(name)) for name in COMMANDS}
    assert len(released) == 9
    for tool_id, promised in released.items():
        for old, new in CHANGED_SINCE.items():
            promised = [re.sub(old, new, line) for line in promised]
        assert [line for line in promised if line not in today[tool_id]] == [], tool_id


def test_each_command_has_a_tool():
    files = [path for path in (GALAXY / "tools").glob("*.xml") if "<tool " in path.read_text()]
    assert {path.stem.replace("_", "-") for path in files} == set(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_form_has_the_options_of_its_command(name):
    implied = {key for output in declared_command(name).outputs for key in output.implies}
    expected = set(options_of(name)) - SET_BY_THE_WRAPPER - LEFT_TO_GALAXY
    shown = {key for key, _ in parameters(name)} | flags_to_choose_from(name)
    assert expected - implied <= shown <= expected


@pytest.mark.parametrize("name", COMMANDS)
def test_types_defaults_ranges_and_choices_are_the_commands(name):
    options = options_of(name)
    for key, param in parameters(name):
        option = options[key]
        kind = "select" if option.choices else TYPES.get(option.kind, "text")
        assert param.get("type") == kind, key
        if kind == "select":
            offered = tuple(item.get("value") for item in param)
            assert offered == option.choices or (key, offered) in FEWER_CHOICES, key
            chosen = [item.get("value") for item in param if item.get("selected") == "true"]
            assert chosen == ([option.default] if option.default else []), key
        elif kind == "boolean":
            assert param.get("checked") == str(option.default).lower(), key
        elif kind in ("integer", "float"):
            bounds = number(param.get("min")), number(param.get("max"))
            assert bounds == (option.minimum, option.maximum), key
            # A part of the form may demand a number that the command has no default for.
            if option.default is not None or param.get("optional") == "true":
                assert number(param.get("value")) == option.default, key
        else:
            assert param.get("value") == (option.default or None), key


@pytest.mark.parametrize("name", COMMANDS)
def test_every_parameter_and_output_reaches_the_command_line(name):
    line, options = tool(name).findtext("command"), options_of(name)
    assert f"mlsupertree {name}\n" in line
    for key, _ in parameters(name):
        assert re.search(rf"\$([\w.]+\.)?{key}\b", line), key
    outputs = {output.name for output in declared_command(name).outputs}
    assert {data.get("name") for data in tool(name).find("outputs")} == outputs
    # A boolean's value is its flag.
    spelt = {key for key, param in parameters(name) if param.get("type") != "boolean"}
    spelt |= flags_to_choose_from(name)
    spelt |= {"skip_missing"} | outputs | (SET_BY_THE_WRAPPER & options.keys())
    assert set(re.findall(r"--[a-z-]+", line)) == set(map(flag, spelt))
    offered = {item.get("value") for item in tool(name).find("inputs//param[@name='extras']")}
    always = {path.removesuffix(".tsv") for path in re.findall(r"&& cp (\S+)", line)}
    assert offered == set(re.findall(r"'(\w+)' in \$wanted", line)) | always
    assert offered <= outputs


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.__name__)
def test_a_form_passes_over_just_the_outputs_that_its_method_cannot_give(method):
    choice = {"criterion": method.criterion, "metric": method.metric}
    form = {
        "objective": {**choice, "distance": choice},
        "uncertainty": {"ties": False},
        "extras": [output.name for output in declared_command("infer").outputs],
    }
    implying = {(*output.implies,): output for output in declared_command("infer").outputs}
    del implying[()]
    for output in implying.values():
        is_made = eval(tool("infer").findtext(f"outputs/data[@name='{output.name}']/filter"), form)
        options = {key: min(value, 2) for key, value in output.implies.items()}
        try:
            infer(Newick("(((a,b),c),(d,e)); (((a,c),b),(d,e));"), **choice, **options, threads=1)
        except OptionError:
            assert not is_made, output.name
        else:
            assert is_made, output.name


def generator(script):
    words = [sys.executable, "-B", "-X", "utf8", *script]
    done = subprocess.run(words, cwd=GALAXY / "scripts", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_generated_files_are_current():
    generator(["generate.py", "--check"])


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_a_label(name):
    field_of = runpy.run_path(GALAXY / "scripts" / "labels.py")["field_of"]
    bare = [key for key, _ in parameters(name) if not field_of(name, key)]
    assert bare == [], "Add them to galaxy_tools/scripts/labels.py."


def test_a_new_method_with_an_option_and_a_table_needs_no_edit():
    script = """
from typing import Annotated, TypedDict
from mlsupertree.commands import supertree
from mlsupertree.methods import registry
from mlsupertree.methods.registry import METHODS
from mlsupertree.options import Option
from mlsupertree.result import Output

class Own(TypedDict):
    'Criterion'
    heat: Annotated[float, Option(0.0, "How hot.", misplaced="no-heat")]

class Hot(registry.Method):
    criterion, help, sentence, groups = "hot", "by heat.", "heat (@goloboff1999)", (Own,)

registry.METHODS += (Hot,)
(criterion,) = registry.CriterionOptions.__annotations__["criterion"].__metadata__
vars(criterion)["choices"] += ("hot",)
embers = Output("embers", "table", "table of embers", "", implies={"heat": 2})
supertree.Supertree.OUTPUTS += (embers,)
import generate
print(generate.generated()[generate.GALAXY / "tools" / "declared.xml"])
"""
    macros = ET.fromstring(generator(["-c", script]))
    line = macros.findtext("token[@name='@INFER@']")
    assert "--heat $objective.heat" in line and "--embers embers.tsv" in line
    assert len(macros.find(".//when[@value='hot']")) == 1
    offered = macros.findtext("xml[@name='infer_inputs']//option[@value='embers']")
    assert offered.startswith("Table of embers, only with hot")
    assert macros.find(".//data[@name='embers']").get("format") == "tabular"
    assert "10.1111/j.1096-0031.1999.tb00278.x" in [*macros.itertext()]


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        (
            "Read 5 trees.\nWarning: One.\nChose a root.\nWarning: Two:\n  a, b\n",
            "Warning: One.\nWarning: Two:\n  a, b\nRead 5 trees.\nChose a root.\n",
        ),
        (
            "Read 5.\nWarning: IQ-TREE's --map.\nError: Twice:\n  a\nAdd --map FILE, not --no.\n",
            'Error: Twice:\n  a\nAdd "Species", not --no.\nWarning: IQ-TREE\'s --map.\nRead 5.\n',
        ),
        (
            "Read 5.\nTraceback (x):\n  File\nKeyError: 1\n",
            "Error: KeyError: 1\nTraceback (x):\n  File\nKeyError: 1\nRead 5.\n",
        ),
    ],
)
def test_the_error_and_the_warnings_come_first_in_the_forms_words(printed, shown):
    for_galaxy = runpy.run_path(GALAXY / "tools" / "run.py")["for_galaxy"]
    assert for_galaxy(printed, {"--map": "Species"}) == shown


@pytest.mark.parametrize("name", COMMANDS)
def test_a_tool_has_the_packages_version_and_citations(name):
    assert tool(name).get("version").startswith(VERSION + "+galaxy")
    assert tool(name).find("requirements/requirement").get("version") == VERSION
    known = Path(BIBTEX).read_text("utf-8")
    for citation in tool(name).findall("citations/citation"):
        assert f"doi = {{{citation.text}}}" in known


def test_the_workflows_use_todays_tools():
    versions = {tool(name).get("id"): tool(name).get("version") for name in COMMANDS}
    texts = [path.read_text() for path in (GALAXY / "workflows").glob("*.gxwf.yml")]
    assert len(texts) == 5
    for text in texts:
        steps = re.findall(r"tool_id: (\S+)\s+tool_version: (\S+)", text)
        assert len(steps) == text.count("tool_id") > 0
        assert set(steps) <= versions.items()
        assert "\n  Taxa to rename or drop:\n" in text and "/report\n" in text


def test_the_conda_recipe_has_the_packages_version_and_requirements():
    recipe = (GALAXY / "conda" / "meta.yaml").read_text()
    assert f'set version = "{VERSION}"' in recipe
    setup = configparser.ConfigParser()
    setup.read(PROJECT / "setup.cfg")
    needs = re.findall(r"- (\S+?)(?:-base)? (>=\S+)", recipe.split("  run:")[1])
    assert set(map("".join, needs)) == set(setup["options"]["install_requires"].split())
