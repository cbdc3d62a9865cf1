"""The command as a user meets it."""

import fcntl
import hashlib
import json
import os
import pty
import random
import re
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

import naive
import strategies
from mlsupertree.commands import COMMANDS, declared_command
from mlsupertree.options import flag

PROJECT = Path(__file__).parents[1]
EXAMPLE = PROJECT / "examples" / "studies.nwk"
COMMAND = [sys.executable, "-m", "mlsupertree"]


def test_the_example_gives_its_true_tree_and_every_output(run):
    tables = ["--branches", "b.tsv", "--sources", "s.tsv", "--votes", "v.tsv"]
    result = run("infer", EXAMPLE, "--outgroup", "Outgroup", "--summary", "s.json", *tables)
    assert result.exit_code == 0
    true_tree = EXAMPLE.with_name("true.nwk").read_text()
    assert naive.rf(result.stdout, true_tree) == 0
    summary = json.loads(Path("s.json").read_text())
    assert summary["tree"] + "\n" == result.stdout
    assert f"Score: {summary['score']:g} " in result.stderr
    assert summary["inputs"][0]["sha256"] == hashlib.sha256(EXAMPLE.read_bytes()).hexdigest()
    assert summary["parameters"].keys() >= {"seed", "criterion", "rooted", "min_support"}
    assert str(PROJECT) not in json.dumps(summary)
    assert len(Path("b.tsv").read_text().splitlines()) == 1 + 17
    assert len(Path("s.tsv").read_text().splitlines()) == 1 + 12
    assert sorted(os.listdir()) == ["b.tsv", "s.json", "s.tsv", "v.tsv"]


@pytest.mark.parametrize(
    ("flags", "status", "start"), [((), 1, "Error"), (("--skip-missing",), 0, "Warning")]
)
def test_a_missing_output_costs_no_other(run, flags, status, start):
    outputs = "--ages", "ages.tsv", "--votes", "votes.tsv", "--support", "none"
    result = run("infer", "-", "-q", *outputs, *flags, stdin="((a,b),(c,d));")
    assert (result.exit_code, result.stdout) == (status, "(a,b,(c,d));\n")
    assert result.stderr.startswith(f"{start}: The tree has no ages")
    assert Path("votes.tsv").exists() and not Path("ages.tsv").exists()


def test_standard_input_an_output_file_and_quiet(run):
    result = run("infer", "-", "-o", "tree.nwk", "-q", stdin="((a,b),(c,d));")
    assert (result.exit_code, result.output) == (0, "")
    assert naive.unlabelled(Path("tree.nwk").read_text()) == "(a,b,(c,d));\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("infer in/t.nwk -o nowhere/tree.nwk", "folder does not exist"),
        ("infer in/t.nwk -o in/t.nwk", "overwrite the input"),
        ("infer in --sources in/t.nwk", "overwrite the input"),
        ("score - --tree in/t.nwk -o in/t.nwk", "overwrite the input"),
        ("infer in/t.nwk --summary -", "both write to standard output"),
        ("infer in/t.nwk --seed -1", "at least 0"),
        ("infer in/t.nwk --outgroup Alpah", "Did you mean Alpha"),
        ("infer --manifest list.tsv -o in/t.nwk", "overwrite the input"),
        ("infer absent.nwk", "absent.nwk"),
    ],
)
def test_a_refusal_gives_its_cause_and_no_tree(run, arguments, cause):
    Path("in").mkdir()
    Path("in/t.nwk").write_text("((Alpha,b),(c,d));")
    Path("list.tsv").write_text("first\tin/t.nwk\n")
    result = run(*arguments.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert Path("in/t.nwk").read_text() == "((Alpha,b),(c,d));"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_and_the_manual_list_every_option(run, name):
    command = declared_command(name)
    names = [*command.options, *command.required, *(o.name for o in command.outputs)]
    shown = run(name, "--help").stdout
    manual = (PROJECT / "docs" / "reference" / "options.md").read_text()
    for spelling in map(flag, names):
        assert spelling in shown
        assert spelling in manual or "--no-" + spelling[2:] in manual


def test_a_default_run_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "infer", EXAMPLE]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +(\w+)$", log, re.MULTILINE))
    assert "numpy" in loaded
    assert not loaded & {"scipy", "dendropy", "Bio", "matplotlib", "jinja2", "tqdm", "dask"}


@pytest.fixture
def long_search(tmp_path):
    rng, taxa = random.Random(1), strategies.names(150)
    trees = [naive.text(strategies.random_tree(rng, taxa)) for _ in range(20)]
    (tmp_path / "trees.nwk").write_text("\n".join(trees))
    return ["infer", tmp_path / "trees.nwk", "--effort", "10000", "--threads", "1"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_the_best_tree_so_far(long_search, tmp_path, number):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    command = [*COMMAND, *long_search, "--summary", tmp_path / "s.json", "--time-limit", "100"]
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # The runner may ignore it.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True) as process:
        signal.signal(signal.SIGINT, previous)
        os.close(terminal)
        shown = b""
        while b"Searching" not in shown:  # The progress bar says that the search is under way.
            shown += os.read(screen, 4096)
        process.send_signal(number)
        while b"cut short" not in shown:
            shown += os.read(screen, 4096)
        assert len(naive.splits(process.stdout.read())) == 147
    os.close(screen)
    assert process.returncode == 128 + number
    assert json.loads((tmp_path / "s.json").read_text())["cut_short"] != "time limit"


def test_a_time_limit_is_no_failure(run, long_search):
    result = run(*long_search, "--time-limit", "0")
    assert result.exit_code == 0
    assert "cut short (time limit)" in result.stderr
    assert "Searching" not in result.stderr
    assert len(naive.splits(result.stdout)) == 147


@pytest.mark.parametrize("name", ["out.txt", "/dev/stdout"])
def test_a_table_cannot_share_the_file_behind_standard_output(tmp_path, name):
    with open(tmp_path / "out.txt", "w") as out:
        command = [*COMMAND, "infer", EXAMPLE, "--sources", name]
        done = subprocess.run(
            command, stdout=out, stderr=subprocess.PIPE, cwd=tmp_path, check=False
        )
    assert done.returncode == 1
    assert b"would both write" in done.stderr


def test_a_closed_pipe_costs_no_file_and_shows_no_traceback(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "infer", EXAMPLE, "-q", "--summary", tmp_path / "s.json"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert done.stderr == b""
    assert json.loads((tmp_path / "s.json").read_text())["num_taxa"] == 20


def test_a_result_cannot_become_the_next_runs_input(run):
    Path("trees").mkdir()
    Path("trees/one.nwk").write_text("((a,b),(c,d));")
    assert "next run" in run("infer", "trees", "-o", "trees/out.nwk").stderr
    assert run("infer", "trees/one.nwk", "-o", "trees/out.nwk").exit_code == 0


def test_messages_that_nobody_reads_do_not_cost_the_result(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "infer", EXAMPLE, "-o", tmp_path / "out.nwk"]
    status = subprocess.run(command, stderr=writing, check=False).returncode
    os.close(writing)
    assert status == 0
    assert len(naive.leaves((tmp_path / "out.nwk").read_text())) == 20
