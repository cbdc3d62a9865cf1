"""A tool's command line, in Cheetah, from its form and its command's outputs."""

import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterable

from datasets import condition, file_of, is_further, naming_table
from forms import name_of

from mlsupertree.commands.declaration import Command
from mlsupertree.options import flag

Lines = list[str]


def command_line(command: Command, form: list[ET.Element]) -> Lines:
    """@PREPARE@, @LINK_FILES@, @RUN@ and @NAMES@ stand in macros.xml."""
    implied = {name for output in command.outputs for name in output.implies}
    lines = ["@PREPARE@"]
    if files := _walk(form, "$", _file):
        lines += [*files, "@LINK_FILES@"]
    lines.append(f"@RUN@ mlsupertree {command.name}")
    lines += ["--manifest inputs"] * bool(command.argument)
    lines += _walk(form, "$", lambda param, value: _option(param, value, implied))
    lines += ['--threads "\\${GALAXY_SLOTS:-1}"'] * ("threads" in command.options)
    lines.append("--skip-missing")
    names = naming_table(command)
    for output in command.outputs:
        line = [f"{flag(output.name)} {file_of(command, output).replace('*', '$plot_format')}"]
        on_request = is_further(output) and output is not names
        lines += _if(condition(command, form, output, "$"), line) if on_request else line
    if names:
        folder = "$output.extra_files_path"
        lines.append(f"&& mkdir -p '{folder}' && cp {file_of(command, names)} '{folder}/@NAMES@'")
    return lines


def _walk(
    elements: Iterable[ET.Element], prefix: str, spell: Callable[[ET.Element, str], Lines]
) -> Lines:
    lines = []
    for element in elements:
        path = prefix + name_of(element)
        if element.tag == "section":
            lines += _walk(element, path + ".", spell)
        elif element.tag == "conditional":
            test, *cases = element
            lines += _walk([test], path + ".", spell)
            alike: dict[tuple[str, ...], list[str]] = {}
            for case in cases:
                if body := spell(case, path) + _walk(case, path + ".", spell):
                    alike.setdefault(tuple(body), []).append(case.attrib["value"])
            for shared, values in alike.items():
                lines += _if(f"{path}.{name_of(test)} in {values}", shared)
        else:
            lines += spell(element, path)
    return lines


def _file(param: ET.Element, value: str) -> Lines:
    if param.get("type") != "data":
        return []
    return [f"#silent $files.update({name_of(param)}={value})"]


def _option(param: ET.Element, value: str, implied: set[str]) -> Lines:
    if param.tag == "when":
        return [case] if (case := param.attrib["value"]).startswith("--") else []
    kind, name, spelling = param.get("type"), name_of(param), param.get("argument")
    if kind == "hidden":
        return _if(f"str({value}).lower() == 'true'", [flag(name)])
    if spelling is None:
        return []
    if kind == "boolean":
        return [value]
    if kind == "data":
        word = name if param.get("multiple") else f"{name}/*"
    else:
        # Galaxy has checked a number or a choice. Text is as the user typed it.
        word = f"$quote(str({value}))" if kind == "text" else value
    line, is_number = [f"{spelling} {word}"], kind in ("integer", "float")
    if param.get("optional") == "true":
        return _if(f"str({value})" if is_number else value, line)
    if name in implied:  # Its default, if it were given, would overrule the output.
        if is_number:
            return _if(f"float({value}) != {param.get('value')}", line)
        return _if(f"{value} != {param.findall('*[@selected]')[0].get('value')!r}", line)
    return line


def _if(test: str, lines: Iterable[str]) -> Lines:
    return [f"#if {test}", *(f"    {line}" for line in lines), "#end if"]
