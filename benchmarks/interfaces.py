"""Times `infer` and `species-tree` on files of trees, through each interface that is at hand.

The command and `qiime` are taken from PATH. Importing or uploading the trees is not timed. The
output is tab-separated.
"""

import argparse
import gzip
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from harness import measure, print_row

TIMEOUT = 3600


def seconds(command, folder):
    usage = measure(command, folder, TIMEOUT)
    return usage.failure or f"{usage.seconds:.2f}"


def through_command(action, trees):
    return seconds(["mlsupertree", action, trees, "--threads", "1"], trees.parents[1])


def through_qiime(action, trees):
    folder = trees.parents[1]
    if not (folder / "trees.qza").exists():
        importing = "qiime tools import --type TreeSet --output-path trees.qza --input-path"
        subprocess.run(
            [*importing.split(), trees.parent], cwd=folder, check=True, capture_output=True
        )
    command = f"qiime mlsupertree {action} --i-trees trees.qza --p-threads 1 --output-dir {action}"
    return seconds(command.split(), folder)


def galaxy_runner(state):
    from bioblend.galaxy import GalaxyInstance

    url, key = ((state / name).read_text().strip() for name in ("url", "key"))
    galaxy = GalaxyInstance(url, key=key)
    history = galaxy.histories.create_history("benchmark")["id"]

    def finish(started):
        galaxy.jobs.wait_for_job(started["jobs"][0]["id"], maxwait=TIMEOUT, interval=0.5)
        return started

    def through_galaxy(action, trees):
        uploaded = finish(galaxy.tools.upload_file(str(trees), history, file_type="newick"))
        inputs = {"trees": {"values": [{"src": "hda", "id": uploaded["outputs"][0]["id"]}]}}
        began = time.perf_counter()
        finish(galaxy.tools.run_tool(history, "mlsupertree_" + action.replace("-", "_"), inputs))
        return f"{time.perf_counter() - began:.2f}"

    return through_galaxy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--galaxy", type=Path, help="the state folder of a running test server")
    arguments = parser.parse_args()
    interfaces = {"command": through_command}
    if shutil.which("qiime"):
        interfaces["qiime"] = through_qiime
    if arguments.galaxy:
        interfaces["galaxy"] = galaxy_runner(arguments.galaxy)
    print_row(["file", "action", *interfaces])
    for file in arguments.files:
        with tempfile.TemporaryDirectory() as scratch:
            trees = Path(scratch, "input", "trees.nwk")
            trees.parent.mkdir()
            data = file.read_bytes()
            trees.write_bytes(gzip.decompress(data) if file.suffix == ".gz" else data)
            for action in "infer", "species-tree":
                print_row([file, action, *(run(action, trees) for run in interfaces.values())])


if __name__ == "__main__":
    main()
