"""A tool's datasets, and the choice among them, from its command's outputs."""

import xml.etree.ElementTree as ET
from collections.abc import Iterator

from forms import labels, paths
from labels import DATASETS, SELECTED, Dataset
from layouts import takers

from mlsupertree.commands.declaration import Command
from mlsupertree.methods.method import Method
from mlsupertree.methods.registry import METHODS
from mlsupertree.options import flag
from mlsupertree.result import Output

# Each kind's datatype and suffix. Both the inputs for newick and those for nhx accept nhx.
_KINDS = {
    "tree": ("nhx", ".nhx"),
    "trees": ("nhx", ".nhx"),
    "table": ("tabular", ".tsv"),
    "summary": ("json", ".json"),
    "report": ("html", ".html"),
    "plot": ("png", ".*"),
    "text": ("txt", ""),
}
_PLOTS = Dataset(formats=("plot_format", {"pdf": "pdf", "svg": "svg"}))
_NOTES = {"summary": ", in JSON", "report": ", a web page to download"}
# What a method must be, to take an option that an output implies
_NEEDED = {
    **dict.fromkeys(("ties", "bootstrap"), "optimises_score"),
    **dict.fromkeys(("num_samples", "find_rogues"), "sampled"),
}


def is_further(output: Output) -> bool:
    return output.name != "output" and not output.with_main


def file_of(command: Command, output: Output) -> str:
    """Its name in the job's folder, where * is the format of plots."""
    suffix = _dataset(command, output).suffix
    return output.name + (_KINDS[output.kind][1] if suffix is None else suffix)


def naming_table(command: Command) -> Output | None:
    name = _dataset(command, command.outputs[0]).named_by
    return next((output for output in command.outputs if output.name == name), None)


def choices(command: Command, form: list[ET.Element]) -> Iterator[ET.Element]:
    """The parameters that ask for further outputs."""
    extras = ET.Element("param", name="extras", type="select", multiple="true")
    extras.attrib.update(display="checkboxes", optional="true", label="Further outputs")
    called = labels(form)
    for output in sorted(filter(is_further, command.outputs), key=lambda o: o.kind == "summary"):
        text = title(output) + _NOTES.get(output.kind, "")
        able, unable = _methods(command, output)
        if unable:
            few = min(able, unable, key=len)
            names = " or ".join(m.metric if m.criterion == "ml" else m.criterion for m in few)
            text += f", only with {names}" if few is able else f", not with {names}"
        if output.needs:
            text += f', given "{called[flag(output.needs)]}"'
        for name, value in output.implies.items():
            if value is not True and flag(name) in called:
                text += f'; "{called[flag(name)]}" is then {value}, unless you set it'
        option = ET.SubElement(extras, "option", value=output.name)
        option.text = f"{text} ({flag(output.name)})"
        if {output.name, f"{output.name} of {command.name}"} & SELECTED:
            option.set("selected", "true")
    yield extras
    if any(output.kind == "plot" for output in command.outputs):
        yield ET.Element("expand", macro="plot_format")


def title(output: Output) -> str:
    return output.title[0].upper() + output.title[1:]


def condition(command: Command, form: list[ET.Element], output: Output, sign: str = "") -> str:
    """When a further output is made: in Python, or with the `sign` $ in Cheetah.

    A flag of the form asks for the outputs that imply it, or ticking it would give nothing to see.
    An output that the form's choices cannot make is passed over, so that all can be selected.
    """

    def value(path: tuple[str, ...]) -> str:
        return sign + path[0] + "".join(f"[{key!r}]" for key in path[1:])

    where = {path[-1]: value(path) for path, _ in paths(form)}
    asked = f"{output.name!r} in " + ("$wanted" if sign else "(extras or [])")
    flags = [where[key] for key, on in output.implies.items() if on is True and key in where]
    text = " or ".join([asked, *flags])
    able, unable = _methods(command, output)
    if unable:
        criteria = [each.criterion for each in able if each.criterion != "ml"]
        metrics = [each.metric for each in able if each.criterion == "ml"]
        ways = [f"{where['criterion']} in {criteria}"] * bool(criteria)
        ways += [f"{where['criterion']} == 'ml' and {where['metric']} in {metrics}"] * bool(metrics)
        text = f"({text}) and ({' or '.join(ways)})"
    if output.needs:
        text = f"({text}) and {where[output.needs]}"
    return text


def datasets(command: Command, form: list[ET.Element]) -> Iterator[ET.Element]:
    heading = "${tool.name}" + " on ${on_string}" * bool(command.argument)
    # A history shows the last on top, and a form starts with the last that it can take.
    for output in sorted(command.outputs, key=lambda o: ("tree" in o.kind, o.name == "output")):
        own = _dataset(command, output)
        data = ET.Element("data", name=output.name, format=own.format or _KINDS[output.kind][0])
        label = own.label or output.title.removeprefix("table of ")
        data.attrib.update(from_work_dir=file_of(command, output), label=f"{heading}: {label}")
        if text := condition(command, form, output) if is_further(output) else own.filter:
            ET.SubElement(data, "filter").text = text
        parameter, formats = own.formats
        if formats:
            change = ET.SubElement(data, "change_format")
            for value, format_ in formats.items():
                ET.SubElement(change, "when", input=parameter, value=value, format=format_)
        yield data


def _dataset(command: Command, output: Output) -> Dataset:
    plain = _PLOTS if output.kind == "plot" else Dataset()
    return DATASETS.get(f"{output.name} of {command.name}", plain)


def _methods(command: Command, output: Output) -> tuple[list[type[Method]], list[type[Method]]]:
    """Those of the form's methods that can give the output, and those that cannot."""

    def takes(method: type[Method], name: str) -> bool:
        if command.options[name].misplaced:
            return method in takers(command, name)
        return getattr(method, _NEEDED[name]) if name in _NEEDED else True

    methods = METHODS if "criterion" in command.options else ()
    able = [each for each in methods if all(takes(each, name) for name in output.implies)]
    return able, [each for each in methods if each not in able]
