"""The JSON record of a run: its result, and all that is needed to repeat it."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlsupertree.notes import Notes
from mlsupertree.trees.profile import InputFile
from mlsupertree.version import VERSION
from mlsupertree.writing.files import Destination, write_text

FORMAT_VERSION = 2  # Later releases may add keys. They change this before they change a meaning.
_PLACES = ("scheduler", "resume")  # These name hosts and folders, and change no result.
_LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "dendropy": "dendropy", "biopython": "Bio"}


@dataclass(frozen=True, eq=False)
class Record:
    """How a result came about. Paths are cut to their file names, for folders tell who ran it."""

    command: str
    parameters: Mapping[str, Any]
    files: tuple[InputFile, ...]
    notes: Notes
    software: Mapping[str, str]
    changed: tuple[str, ...] = ()  # the parameters that differ from their defaults

    @classmethod
    def of(
        cls,
        command: str,
        options: Mapping[str, object],
        files: Iterable[InputFile],
        notes: Notes,
        defaults: Mapping[str, object] | None = None,
    ) -> Record:
        files = tuple(files)
        names = {file.role: os.path.basename(file.name) for file in files}
        parameters = {
            name: value if value is None else names.get(name, value)
            for name, value in options.items()
            if name not in _PLACES
        }
        parameters, usual = _plain(parameters), _plain(defaults or {})
        changed = [name for name, value in parameters.items() if value != usual.get(name, value)]
        return cls(command, parameters, files, notes, _software(), tuple(changed))

    def summary(self, results: Mapping[str, object]) -> dict[str, Any]:
        return _plain(
            {
                "format": "mlsupertree-summary",
                "format_version": FORMAT_VERSION,
                "command": self.command,
                **results,
                **({"seed": self.parameters["seed"]} if "seed" in self.parameters else {}),
                "parameters": self.parameters,
                "inputs": [
                    {"role": file.role, "name": os.path.basename(file.name), "sha256": file.sha256}
                    for file in self.files
                ],
                "warnings": self.notes.warnings,
                "remarks": self.notes.remarks,
                "software": self.software,
            }
        )


def write_summary(summary: Mapping[str, object], path: Destination) -> None:
    import json

    write_text(path, json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def _software() -> dict[str, str]:
    versions = {"mlsupertree": VERSION, "python": sys.version.split()[0]}
    for name, module in _LIBRARIES.items():
        if module in sys.modules:
            versions[name] = sys.modules[module].__version__
    return versions


def _plain(value: object) -> Any:
    """JSON has no `nan` or infinity: the first becomes null, the second a word."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "infinity" if value > 0 else "-infinity"
    if isinstance(value, os.PathLike):
        return os.path.basename(value)
    if value is None or isinstance(value, str | int | float):
        return value
    return f"<{type(value).__name__}>"
