"""Times the features through each interface that is at hand: the command, QIIME 2 and Galaxy.

The command and `qiime` are taken from PATH. Importing or uploading the inputs is not timed. The
output is tab-separated.
"""

import argparse
import gzip
import re
import shutil
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import sized_inputs
from features import make_inputs
from harness import measure, print_row

TIMEOUT = 3600


class Case(NamedTuple):
    """One run, in the words of each interface. N stands for the size of the inputs."""

    action: str
    trees: str
    flags: str = ""
    qiime: str = ""  # A file with the ending .qza is imported from its namesake.
    galaxy: str = ""  # field=value, with commas between the further outputs


CASES = {
    "infer": Case("infer", "studies-N.nwk"),
    "bayes": Case(
        "infer",
        "studies-N.nwk",
        "--criterion bayes",
        "--p-criterion bayes",
        "objective|criterion=bayes",
    ),
    "samples": Case(
        "infer",
        "studies-N.nwk",
        "--samples s.nwk --rogues r.tsv",
        "--p-num-samples 100 --p-find-rogues",
        "extras=samples,rogues",
    ),
    "ranked": Case(
        "infer",
        "studies-N.nwk",
        "--rooted --ranked",
        "--p-root inputs --p-ranked",
        "rooting|way=--rooted reading|ranked=true",
    ),
    "taxonomy": Case(
        "infer",
        "studies-N.nwk",
        "--taxonomy taxonomy-N.tsv --complete --named-tree n.nwk --broken-taxa b.tsv",
        "--i-taxonomy taxonomy-N.qza --p-complete",
        "classification|taxonomy=taxonomy-N.tsv classification|complete=true "
        "extras=named_tree,broken_taxa",
    ),
    "ages": Case("infer", "dated-N.nwk", "--ages a.tsv", "--p-root dates", "extras=ages"),
    "calibrations": Case(
        "infer",
        "studies-N.nwk",
        "--auto-root --calibrations calibrations-N.tsv --ages a.tsv",
        "--p-root auto --m-calibrations-file calibrations-N.tsv",
        "rooting|way=--auto-root dating|calibrations=calibrations-N.tsv extras=ages",
    ),
    "species-tree": Case("species-tree", "genes-N.nwk"),
    "families": Case(
        "species-tree",
        "families-N.nwk",
        "--multi-copy --auto-root --duplications d.tsv",
        "--p-multi-copy --p-root auto",
        "reading|multi_copy=true rooting|way=--auto-root extras=duplications",
    ),
    "conflict": Case(
        "species-tree",
        "genes-N.nwk",
        "--gene-flow f.tsv --clades clades-N.tsv --clade-votes v.tsv",
        "--p-find-gene-flow --m-clades-file clades-N.tsv --m-clades-column clade",
        "conflict|clades=clades-N.tsv extras=gene_flow,clade_votes",
    ),
    "plots": Case(
        "species-tree",
        "genes-N.nwk",
        "--plot p.pdf --phylogram l.pdf --quartet-bars b.pdf",
        "--p-plot-formats pdf",
        "extras=plot,phylogram,quartet_bars",
    ),
    "outliers": Case(
        "species-tree",
        "genes-N.nwk",
        "--prune-outliers --outliers o.tsv",
        "--p-prune-outliers",
        "conflict|prune_outliers=true extras=outliers",
    ),
    "place": Case(
        "place",
        "genes-N.nwk",
        "--tree published-N.nwk --placements p.tsv",
        "--i-tree published-N.qza",
        "tree=published-N.nwk extras=placements",
    ),
}
QIIME_TYPES = {
    "taxonomy": ("FeatureData[Taxonomy]", ".tsv"),
    "published": ("Phylogeny[Rooted]", ".nwk"),
}


def seconds(command, folder):
    usage = measure(command, folder, TIMEOUT)
    return usage.failure or f"{usage.seconds:.2f}"


def through_command(case, folder):
    threads = ["--threads", "1"]
    return seconds(["mlsupertree", case.action, case.trees, *case.flags.split(), *threads], folder)


def through_qiime(case, folder):
    def imported(artifact, kind, source, *more):
        if not Path(folder, artifact).exists():
            words = ["--type", kind, "--input-path", source, "--output-path", artifact, *more]
            command = ["qiime", "tools", "import", *words]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return artifact

    trees = imported(f"{case.trees}.qza", "TreeSet", case.trees, "--input-format", "TreeFileFormat")
    for stem in re.findall(r"(\S+)\.qza", case.qiime):
        kind, ending = QIIME_TYPES[stem.partition("-")[0]]
        imported(f"{stem}.qza", kind, stem + ending)
    shutil.rmtree(Path(folder, "results"), ignore_errors=True)
    line = f"{case.action} --i-trees {trees} {case.qiime} --p-threads 1 --output-dir results"
    return seconds(["qiime", "mlsupertree", *line.split()], folder)


def galaxy_runner(state):
    from bioblend.galaxy import GalaxyInstance

    url, key = ((state / name).read_text().strip() for name in ("url", "key"))
    galaxy = GalaxyInstance(url, key=key)
    history = galaxy.histories.create_history("benchmark")["id"]

    def finish(started):
        job = started["jobs"][0]["id"]
        return galaxy.jobs.wait_for_job(job, maxwait=TIMEOUT, interval=0.5, check=False)["state"]

    @cache
    def uploaded(path):
        kind = "tabular" if path.suffix == ".tsv" else "newick"
        finish(started := galaxy.tools.upload_file(str(path), history, file_type=kind))
        return {"values": [{"src": "hda", "id": started["outputs"][0]["id"]}]}

    def value(field, text, folder):
        if field == "extras":
            return text.split(",")
        return uploaded(Path(folder, text)) if Path(folder, text).is_file() else text

    def through_galaxy(case, folder):
        fields = (word.split("=") for word in f"trees={case.trees} {case.galaxy}".split())
        inputs = {field: value(field, text, folder) for field, text in fields}
        tool, began = "mlsupertree_" + case.action.replace("-", "_"), time.perf_counter()
        state = finish(galaxy.tools.run_tool(history, tool, inputs))
        return f"{time.perf_counter() - began:.2f}" if state == "ok" else f"failed: {state}"

    return through_galaxy


def chosen_cases(arguments, folder):
    """Each with its name, once its inputs are in the folder."""
    for index, file in enumerate(arguments.files):
        data = file.read_bytes()
        trees = Path(folder, f"trees{index}.nwk")
        trees.write_bytes(gzip.decompress(data) if file.suffix == ".gz" else data)
        for action in "infer", "species-tree":
            yield file, action, Case(action, trees.name)
    for size in arguments.size or ([] if arguments.files else ["200"]):
        for name in arguments.case or CASES:
            case = Case(*(text.replace("-N.", f"-{size}.") for text in CASES[name]))
            make_inputs([case.trees, *case.flags.split()], folder)
            yield size, name, case


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="run infer and species-tree on these")
    parser.add_argument("--size", action="append", choices=sized_inputs.SIZES, help="or 200")
    parser.add_argument("--case", action="append", choices=CASES, help="or all")
    parser.add_argument("--galaxy", type=Path, help="the state folder of a running test server")
    arguments = parser.parse_args()
    interfaces = {"command": through_command}
    if shutil.which("qiime"):
        interfaces["qiime"] = through_qiime
    if arguments.galaxy:
        interfaces["galaxy"] = galaxy_runner(arguments.galaxy)
    print_row(["input", "case", *interfaces])
    with tempfile.TemporaryDirectory() as folder:
        for source, name, case in chosen_cases(arguments, folder):
            print_row([source, name, *(run(case, folder) for run in interfaces.values())])


if __name__ == "__main__":
    main()
