"""Tells Galaxy the column names of each table in the working directory.

The columns depend on the data, so a tool cannot list them. NAME.tsv is the output called NAME.
"""

import csv
import json
from pathlib import Path

outputs = {}
for path in Path().glob("*.tsv"):
    with path.open(encoding="utf-8", newline="") as table:
        header = next(csv.reader(table, delimiter="\t"), [])
    outputs[path.stem] = {"metadata": {"column_names": header}}
Path("galaxy.json").write_text(json.dumps(outputs))
