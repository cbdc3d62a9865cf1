"""Every command, option and output is in Python, the command, Galaxy and QIIME 2.

This reads what each interface declares. In plugin/tests, test_registration.py and test_outputs.py
hold the registered actions against the same declarations.
"""

import inspect
import json
import typing

import pytest

import mlsupertree
from mlsupertree.cli.subcommand import Subcommand
from mlsupertree.commands import COMMANDS, declared_command
from mlsupertree.options import flag
from test_galaxy_tools import LEFT_TO_GALAXY, PROJECT, tool


def in_python(command):
    function = getattr(mlsupertree, command.name.replace("-", "_"))
    result = typing.get_type_hints(function)["return"]
    beside = inspect.signature(result.write).parameters
    written = (
        output.name
        for output in command.outputs
        if (output.name in beside if output.with_main else hasattr(result, output.method))
    )
    return {*inspect.signature(function).parameters, *written}


def in_the_command(command):
    flags = (each for param in Subcommand(command).params for each in param.opts)
    return {each[2:].replace("-", "_") for each in flags}


def in_galaxy(command):
    """An option that only switches an output on is left to that output."""
    root = tool(command.name)
    words = root.findtext("command").split()
    words += [param.get("argument") for param in root.iterfind("inputs//param[@type='boolean']")]
    datasets = {data.get("name") for data in root.find("outputs")}
    outputs = [output for output in command.outputs if output.name in datasets]
    return (
        {name for name in command.options if flag(name) in words}
        | {name for output in outputs for name in (output.name, *output.implies)}
        | LEFT_TO_GALAXY
    )


def in_qiime(command):
    copy = json.loads((PROJECT / "plugin/q2_mlsupertree/declarations.json").read_text("utf-8"))
    parts = copy["commands"][command.name].values()
    return {key.partition(" ")[0] for part in parts for key in part}


@pytest.mark.parametrize("offered", [in_python, in_the_command, in_galaxy, in_qiime])
@pytest.mark.parametrize("name", COMMANDS)
def test_an_interface_has_every_option_and_output(name, offered):
    command = declared_command(name)
    declared = {*command.options, *(output.name for output in command.outputs)}
    assert declared - offered(command) == set()
