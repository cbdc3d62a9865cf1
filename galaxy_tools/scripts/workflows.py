"""Keeps a workflow's steps up with the tools. Galaxy complains of any parameter left unset."""

import re
import textwrap
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Mapping
from typing import Any

import yaml
from forms import name_of

_OUTSIDE_THE_FORM = "trees", "alignments", "extras", "plot_format"
_STATE = re.compile(r"(?s)(tool_id: (\S+).*?\n    state:\n)((?: {6}[^\n]*\n)+)")


def with_versions(workflow: str, version: str, suffix: str) -> str:
    workflow = re.sub(r"(?m)^release: .*", f"release: {version}", workflow)
    return re.sub(r"tool_version: .*", f"tool_version: {version}+galaxy{suffix}", workflow)


def with_defaults(workflow: str, forms: Mapping[str, list[ET.Element]]) -> str:
    """The text stays as it is but for the parameters that come or go. `forms` are by tool id."""

    def completed(step: re.Match[str]) -> str:
        state = _completed(yaml.safe_load(step[3]), forms[step[2]], _OUTSIDE_THE_FORM)
        return step[1] + textwrap.indent(_text(state), " " * 6)

    return _STATE.sub(completed, workflow)


def _completed(
    state: dict[str, Any], elements: Iterable[ET.Element], others: Iterable[str] = ()
) -> dict[str, Any]:
    for name in state.keys() - {*map(name_of, elements), *others}:
        del state[name]
    for element in elements:
        name = name_of(element)
        if element.tag == "param":
            state.setdefault(name, _default(element))
        elif element.tag == "section":
            _completed(state.setdefault(name, {}), element)
        else:
            test = element[0]
            value = state.setdefault(name, {}).get(name_of(test), _default(test))
            _completed(state[name], [test, *element.findall(f"when[@value='{value}']/*")])
    return state


def _default(param: ET.Element) -> object:
    kind, value = param.get("type"), param.get("value")
    if kind == "boolean":
        return param.get("checked") == "true"
    if kind == "select":
        return next((option.get("value") for option in param.findall("*[@selected]")), None)
    return value and {"integer": int, "float": float}.get(kind or "", str)(value)


def _text(state: Mapping[str, Any]) -> str:
    lines = []
    for name, value in state.items():
        if isinstance(value, dict) and "__class__" not in value:
            lines.append(f"{name}:\n{textwrap.indent(_text(value), '  ')}")
        else:
            lines.append(f"{name}: {yaml.safe_dump([value], default_flow_style=True)[1:-2]}\n")
    return "".join(lines)
