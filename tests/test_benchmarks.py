import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[1]


def rows(script, *arguments, **settings):
    command = [sys.executable, PROJECT / "benchmarks" / script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True, **settings)
    return list(csv.DictReader(done.stdout.splitlines(), delimiter="\t"))


def test_a_folder_of_profiles_is_scored_and_measured(tmp_path):
    (tmp_path / "example").mkdir()
    shutil.copy(PROJECT / "examples" / "studies.nwk", tmp_path / "example" / "trees.nwk")
    shutil.copy(PROJECT / "examples" / "true.nwk", tmp_path / "example")
    (row,) = rows("profiles.py", tmp_path, env={**os.environ, "PATH": ""})
    assert (row["program"], row["score"], row["error"]) == ("mlsupertree", "16", "0.0000")
    assert float(row["peak_mb"]) > 0


def test_a_feature_runs_on_generated_input():
    assert [(row["case"], row["note"]) for row in rows("features.py", "infer-small")] == [
        ("infer-small", "")
    ]
