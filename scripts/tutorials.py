"""Follows the tutorials, and renews the output and the pictures that they show.

Usage: tutorials.py [PAGE...]. The tutorial on UniFrac needs `qiime` with the plugin on PATH, and a
picture of a report needs `chromium`. In a page,

- each `sh` block is run, and a `text` block right after it is what it printed;
- a table under `<!-- rows of FILE by COLUMN -->` has that file's rows for the columns that it
  heads, leaving out those where COLUMN is empty. `first 3 rows` takes only so many, and
  `by COLUMN` is optional;
- `images/tutorials/NAME.png` is the picture of that name that the commands drew, or else the top of
  their page `NAME.html`.
"""

import csv
import math
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

PROJECT = Path(__file__).parents[1]
TUTORIALS = PROJECT / "docs" / "tutorials"
PICTURES = PROJECT / "docs" / "images" / "tutorials"
PICTURE_WIDTH = 1400
_STEP = re.compile(
    r"(?P<block>```sh\n(?P<commands>[^`]*)```\n)(?P<printed>\n```text\n[^`]*```\n)?"
    r"|(?P<head><!-- (?:first (?P<count>\d+) )?rows of (?P<file>\S+)(?: by (?P<key>\w+))? -->\n\n"
    r"\|(?P<columns>.*)\|\n\|.*\n)(?:\|.*\n)*"
)
_NUMBER = re.compile(r"(?<![\w.])(\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?)(?<!,)")


def followed(text: str, folder: Path) -> str:
    """The page with the results that its commands give now, when run in an empty `folder`."""
    shutil.copytree(PROJECT / "examples", folder / "examples", dirs_exist_ok=True)

    def renewed(step: re.Match[str]) -> str:
        if step["head"]:
            return step["head"] + _rows(step, folder)
        lines = step["commands"].replace("\\\n", "").splitlines()
        printed = "".join(_run(shlex.split(line), folder) for line in lines)
        wrapped = (textwrap.fill(line, 86, subsequent_indent="  ") for line in printed.splitlines())
        shown = "\n".join(["\n```text", *wrapped, "```\n"])
        return step["block"] + (shown if step["printed"] else "")

    return _STEP.sub(renewed, text)


def as_shown(shown: str, found: str) -> str:
    """`found`, with the numbers of `shown` wherever they are as near as sampling error allows."""
    numbers = iter(_NUMBER.findall(shown))

    def nearest(number: re.Match[str]) -> str:
        texts = next(numbers, number[0]), number[0]
        old, new = (float(text.replace(",", "")) for text in texts)
        slack = 0.1 if max(old, new) <= 1 else 1
        return texts[0] if math.isclose(old, new, rel_tol=0.1, abs_tol=slack) else texts[1]

    return _NUMBER.sub(nearest, found)


def pictures(text: str, folder: Path) -> dict[Path, Path]:
    """For each picture that the page shows, the file that its commands wrote."""
    sources = {}
    for name in re.findall(r"images/tutorials/([\w-]+)\.png\)", text):
        (source,) = [*folder.rglob(f"{name}.png")] or folder.rglob(f"{name}.html")
        sources[PICTURES / f"{name}.png"] = source
    return sources


def _run(words: list[str], folder: Path) -> str:
    is_ours = words[0] == "mlsupertree"
    command = [sys.executable, "-m", *words] if is_ours else words
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{shlex.join(words)}\n{done.stdout}{done.stderr}")
    # On standard error, `qiime` tells of its own caches and libraries.
    return done.stdout + done.stderr * is_ours


def _rows(step: re.Match[str], folder: Path) -> str:
    with open(folder / step["file"], encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    if key := step["key"]:
        rows = [row for row in rows if row[key]]
        rows.sort(key=lambda row: float(row[key]) if _NUMBER.fullmatch(row[key]) else 0)
    columns = [name.strip(" `") for name in step["columns"].split("|")]
    rows = rows[: int(step["count"] or len(rows))]
    return "".join(f"| {' | '.join(_cell(row[name]) for name in columns)} |\n" for row in rows)


def _cell(text: str) -> str:
    return f"{float(text):.3g}" if re.fullmatch(r"\d+\.[\de-]+", text) else text.replace(",", ", ")


def _copy_picture(source: Path, target: Path) -> None:
    """Smaller than for print, to keep the repository light."""
    from PIL import Image

    if source.suffix == ".html":
        page, source = source.as_uri(), source.with_suffix(".png")
        size = "--window-size=1100,1000", "--force-device-scale-factor=2", "--hide-scrollbars"
        browser = "chromium", "--headless", "--no-sandbox"  # The sandbox refuses to run as root.
        _run([*browser, *size, f"--screenshot={source}", page], source.parent)
    with Image.open(source) as picture:
        picture = picture.convert("RGB")
        picture.thumbnail((PICTURE_WIDTH, picture.height), Image.Resampling.LANCZOS)
        picture.quantize(128, Image.Quantize.MAXCOVERAGE).save(target, optimize=True)


def renew(page: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        text = followed(page.read_text("utf-8"), Path(folder))
        page.write_text(text, "utf-8")
        for target, source in pictures(text, Path(folder)).items():
            _copy_picture(source, target)


if __name__ == "__main__":
    for path in sys.argv[1:] or [PROJECT / "README.md", *sorted(TUTORIALS.glob("*.md"))]:
        renew(Path(path))
