"""Runs the command in its arguments, and tells Galaxy of the outcome in Galaxy's terms."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

# After a possessive, as in "IQ-TREE's --gcf", a flag is another program's.
FLAG = re.compile(r"(?<![^\s(])(?<!'s )(--[a-z]+(?:-[a-z]+)*)(?: FILE\b)?")


def for_galaxy(messages: str, labels: dict[str, str]) -> str:
    """The error, then the warnings, then the rest, for a dataset shows only 255 characters.

    Options are called as the form calls them.
    """
    rest, *error = re.split(r"(?m)^(?=Error: |Traceback \()", messages, maxsplit=1)
    if error and error[0].startswith("Traceback"):
        error.insert(0, f"Error: {error[0].splitlines()[-1]}\n")
    notes = sorted(re.findall(r".*\n(?: .*\n)*|.+", rest), key=lambda n: n[:9] != "Warning: ")
    return with_labels("".join([*error, *notes]), labels)


def with_labels(text: str, labels: dict[str, str]) -> str:
    return FLAG.sub(lambda flag: f'"{labels[flag[1]]}"' if flag[1] in labels else flag[0], text)


def write_column_names() -> None:
    """The columns depend on the data, so a tool cannot list them. NAME.tsv is the output NAME.

    Unless the header counts as a comment, Galaxy shows it again as the first row.
    """
    outputs = {}
    for path in Path().glob("*.tsv"):
        with path.open(encoding="utf-8", newline="") as table:
            header = next(csv.reader(table, delimiter="\t"), [])
            metadata = {"column_names": header, "data_lines": sum(1 for _ in table)}
        outputs[path.stem] = {"metadata": {**metadata, "comment_lines": int(bool(header))}}
    Path("galaxy.json").write_text(json.dumps(outputs))


if __name__ == "__main__":
    labels = json.loads(Path(__file__).with_name("labels.json").read_text())[sys.argv[2]]
    done = subprocess.run(sys.argv[1:], stderr=subprocess.PIPE)
    sys.stderr.buffer.write(for_galaxy(done.stderr.decode(errors="replace"), labels).encode())
    write_column_names()
    sys.exit(done.returncode if done.returncode >= 0 else 128 - done.returncode)
