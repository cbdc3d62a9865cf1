"""A tool's parameters, from its command's options."""

import xml.etree.ElementTree as ET
from collections.abc import Iterable, Iterator
from dataclasses import replace

from labels import CHOICES_OF_CASE, Field, field_of
from layouts import Hidden, Item, Required, Section, Switch, layout

from mlsupertree.commands.declaration import Command
from mlsupertree.options import flag

_TYPES = {"flag": "boolean", "int": "integer", "float": "float", "file": "data"}


def form(command: Command) -> list[ET.Element]:
    return [_element(command, item) for item in layout(command)]


def name_of(element: ET.Element) -> str:
    return element.get("name") or element.attrib["argument"][2:].replace("-", "_")


def paths(
    elements: Iterable[ET.Element], *above: str
) -> Iterator[tuple[tuple[str, ...], ET.Element]]:
    """Each parameter with its path."""
    for element in elements:
        if element.tag == "param":
            yield (*above, name_of(element)), element
        elif element.tag == "when":
            yield from paths(element, *above)
        else:
            yield from paths(element, *above, name_of(element))


def labels(form: list[ET.Element]) -> dict[str, str]:
    """What the form calls each flag."""
    found = {}
    for _, param in paths(form):
        if "argument" in param.attrib:
            found[param.attrib["argument"]] = param.attrib["label"]
        for choice in param.iter("option"):
            if (value := choice.attrib["value"]).startswith("--"):
                found[value] = f"{param.attrib['label']}: {choice.text}"
    return found


def _element(command: Command, item: Item) -> ET.Element:
    if isinstance(item, Section):
        section = ET.Element("section", name=item.name, title=item.title)
        if item.help:
            section.set("help", item.help)
        section.extend([_element(command, each) for each in item.items])
        return section
    if isinstance(item, Switch):
        return _conditional(command, item)
    if isinstance(item, Hidden):
        return ET.Element("param", name=item.name, type="hidden", value="false")
    name = item if isinstance(item, str) else item.name
    # A test asks for the label. Until then the tool works.
    field = field_of(command.name, name) or Field(name.replace("_", " ").capitalize())
    if isinstance(item, Required):
        field = replace(field, required=True, value=item.value)
    return _parameter(command, name, field)


def _conditional(command: Command, switch: Switch) -> ET.Element:
    if switch.choices:
        test = ET.Element("param", name=switch.test, type="select", label=switch.label)
        for value, text in zip(switch.cases, switch.choices, strict=True):
            ET.SubElement(test, "option", value=value).text = text
        test[0].set("selected", "true")
        if switch.help:
            test.set("help", switch.help)
    else:
        test = _element(command, switch.test)
    conditional = ET.Element("conditional", name=switch.name)
    conditional.append(test)
    for value in (option.attrib["value"] for option in test):
        case = ET.SubElement(conditional, "when", value=value)
        case.extend([_element(command, each) for each in switch.cases.get(value, [])])
        for param in case:
            if allowed := CHOICES_OF_CASE.get((name_of(param), value)):
                param[:] = [option for option in param if option.get("value") in allowed]
                del param.attrib["help"]  # It speaks of all the choices.
    return conditional


def _parameter(command: Command, name: str, field: Field) -> ET.Element:
    option = command.options[name]
    kind = "select" if option.choices else _TYPES.get(option.kind or "", "text")
    param = ET.Element("param", argument=flag(name), type=kind)
    if kind == "boolean":
        on, off = ("", flag("no_" + name)) if option.default else (flag(name), "")
        param.attrib.update(truevalue=on, falsevalue=off, checked=str(option.default).lower())
    elif kind == "data":
        param.set("format", field.format)
    elif kind == "select":
        for choice in (each for each in option.choices if each not in field.without):
            item = ET.SubElement(param, "option", value=choice)
            item.text = field.choices.get(choice, choice)
            if choice == option.default:
                item.set("selected", "true")
    elif kind == "text":
        if option.default:
            param.set("value", option.default)
        if field.pattern:
            validator = ET.SubElement(param, "validator", type="regex", message=field.pattern[1])
            validator.text = field.pattern[0]
        else:
            # Galaxy would turn accents and punctuation into X. The command quotes the value.
            ET.SubElement(param, "sanitizer", sanitize="false")
            ET.SubElement(param, "validator", type="length", max="10000")
    else:
        value = field.value if option.default is None else option.default
        for key, number in ("min", option.minimum), ("max", option.maximum), ("value", value):
            if number is not None:
                param.set(key, f"{number:.16g}")
    if field.multiple:
        param.set("multiple", "true")
    if option.default in (None, ()):
        param.set("optional", str(not field.required).lower())
    param.attrib.update(label=field.label, help=field.help or option.help)
    return param
