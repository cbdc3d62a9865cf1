"""Writes what the Galaxy tools take from the commands' declarations.

That is each tool's version, form, datasets and command line in tools/declared.xml, the labels that
messages use in tools/labels.json, and the versions and defaults in the workflows. With --check it
only names stale files.
"""

import json
import re
import runpy
import sys
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from xml.sax.saxutils import unescape

from command_lines import command_line
from datasets import choices, datasets, is_further, title
from forms import form, labels, name_of, paths
from workflows import with_defaults, with_versions

from mlsupertree.citations import papers
from mlsupertree.commands import COMMANDS, declared_command
from mlsupertree.methods.registry import METHODS
from mlsupertree.options import flag
from mlsupertree.version import VERSION

GALAXY = Path(__file__).parents[1]
VERSION_SUFFIX = "0"  # Raise it when the tools change and the package does not.
_CITED_BY_ALL = "steel2008"
_with_labels = runpy.run_path(str(GALAXY / "tools" / "run.py"))["with_labels"]


def generated() -> dict[Path, str]:
    macros = ET.Element("macros")
    macros.append(ET.Comment(" Written by scripts/generate.py. Do not edit. "))
    for name, text in ("@TOOL_VERSION@", VERSION), ("@VERSION_SUFFIX@", VERSION_SUFFIX):
        ET.SubElement(macros, "token", name=name).text = text
    forms, names = {}, {}
    for name in COMMANDS:
        command, stem = declared_command(name), name.replace("-", "_")
        inputs = forms[f"mlsupertree_{stem}"] = form(command)
        line = ET.SubElement(macros, "token", name=f"@{stem.upper()}@")
        line.text = "\n".join(["", *command_line(command, inputs), "    "])
        _macro(macros, f"{stem}_inputs", [*inputs, *choices(command, inputs)])
        _macro(macros, f"{stem}_outputs", datasets(command, inputs))
        further = filter(is_further, command.outputs)
        names[name] = {flag(each.name): title(each) for each in further} | labels(inputs)
        for _, param in paths(inputs):
            if text := param.get("help"):
                param.set("help", _with_labels(text, names[name]))
    _macro(macros, "citations_of_methods", _citations())
    files = {
        path: with_versions(with_defaults(path.read_text("utf-8"), forms), VERSION, VERSION_SUFFIX)
        for path in GALAXY.glob("workflows/*.gxwf.yml")
    }
    rows = ",\n".join(f'"{name}": {json.dumps(each)}' for name, each in names.items())
    files[GALAXY / "tools" / "labels.json"] = f"{{\n{rows}\n}}\n"
    files[GALAXY / "tools" / "declared.xml"] = _text(macros)
    return files


def _macro(macros: ET.Element, name: str, elements: Iterable[ET.Element]) -> None:
    ET.SubElement(macros, "xml", name=name).extend([*elements])


def _citations() -> Iterable[ET.Element]:
    for key in dict.fromkeys(key for method in METHODS for key in method.citations()):
        if key != _CITED_BY_ALL and papers()[key].doi:
            citation = ET.Element("citation", type="doi")
            citation.text = papers()[key].doi
            yield citation


def _text(macros: ET.Element) -> str:
    for tag in "section", "conditional", "param", "data":
        _share(macros, tag)
    ET.indent(macros, "    ")
    text = ET.tostring(macros, "unicode").replace(" />", "/>") + "\n"
    tokens = re.compile(r"(?s)(<token [^>]*>)(\n.*?)(?=</token>)")
    return tokens.sub(lambda token: f"{token[1]}<![CDATA[{unescape(token[2])}]]>", text)


def _share(macros: ET.Element, tag: str) -> None:
    """Makes a macro of each element that stands more than once."""
    places = [
        (parent, index, ET.tostring(child))
        for parent in macros.iter()
        for index, child in enumerate(parent)
        if child.tag == tag
    ]
    counts, names = Counter(text for *_, text in places), dict[bytes, str]()
    for parent, index, text in places:
        if counts[text] > 1:
            if text not in names:
                stem = f"{name_of(parent[index])}_{tag}"
                earlier = sum(name.rstrip("_0123456789") == stem for name in names.values())
                names[text] = f"{stem}_{earlier + 1}" if earlier else stem
                _macro(macros, names[text], [parent[index]])
            parent[index] = ET.Element("expand", macro=names[text])


if __name__ == "__main__":
    stale = {
        path: text
        for path, text in generated().items()
        if not path.exists() or path.read_text("utf-8") != text
    }
    if stale and "--check" in sys.argv:
        sys.exit(f"Run `make generated` to renew {', '.join(path.name for path in stale)}.")
    for path, text in stale.items():
        path.write_text(text, "utf-8")
