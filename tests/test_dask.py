"""A real scheduler and two worker processes, all on loopback and without dashboards."""

import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import naive
from mlsupertree import Monitor, SupertreeError, consistency, gene_trees, infer
from strategies import names, random_sources, random_tree

distributed = pytest.importorskip("distributed")

RNG = random.Random(4)
SOURCES = random_sources(RNG, names(16), 12, truth=random_tree(RNG, names(16)), moves=2)
TREES = naive.newick(SOURCES)


def outcome(**options):
    result = infer(TREES, bootstrap=40, runs=3, **options)
    return result.newick, result.fields["run_scores"], result.bootstrap.trees.taxon.tolist()


def other_jobs(**options):
    folder = Path(__file__).parents[1] / "examples" / "genes"
    methods = "logdet-nj", "logdet-quartets", "parsimony", "cfn-ml"
    genes = [gene_trees(folder, method=name, effort=0.1, **options).newick for name in methods]
    table = consistency(experiment="lineage-sorting", sizes=[10], replicates=4, **options).table
    return genes, repr(list(table.rows()))


@pytest.fixture
def cluster(tmp_path):
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # With no dashboard, Dask still serves a health page, by default on a fixed port.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
        silence_logs=50,
    ) as started:
        yield started


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(cluster, tmp_path):
    local = outcome()
    assert outcome(scheduler=cluster.scheduler_address) == local

    assert other_jobs(scheduler=cluster.scheduler_address) == other_jobs()

    journal, lines_at_kill = tmp_path / "resume", []
    journal.touch()
    victim = next(iter(cluster.workers.values())).pid

    def kill_midway():
        deadline = time.monotonic() + 60
        while (lines := journal.read_text().count("\n")) < 6 and time.monotonic() < deadline:
            time.sleep(0.002)
        os.kill(victim, signal.SIGKILL)
        lines_at_kill.append(lines)

    killer = threading.Thread(target=kill_midway)
    killer.start()
    assert outcome(scheduler=cluster.scheduler_address, resume=journal) == local
    killer.join()
    assert lines_at_kill[0] < journal.read_text().count("\n") == 1 + 2 + 2 + 40
    assert "127.0.0.1" not in str(infer(TREES, runs=2, scheduler=cluster.scheduler_address).summary)


def test_a_missing_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr("mlsupertree.jobs.CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # Bound and not listening, so that nobody else can answer.
        reserved.bind(("127.0.0.1", 0))
        for address in f"tcp://127.0.0.1:{reserved.getsockname()[1]}", "":
            with pytest.raises(SupertreeError, match="scheduler"):
                infer(TREES, bootstrap=1, scheduler=address)


def test_a_lost_scheduler_is_an_error_that_keeps_the_finished_jobs(tmp_path):
    address, journal = tmp_path / "scheduler.json", tmp_path / "resume"
    dask = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--no-dashboard"]
    local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    shared = [*local, "--scheduler-file", address]
    scheduler = subprocess.Popen([*dask, *shared, "--port", "0"], stderr=subprocess.DEVNULL)
    dask[2] = "distributed.cli.dask_worker"
    worker = subprocess.Popen(
        [*dask, *shared, "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path],
        stderr=subprocess.DEVNULL,
    )
    try:
        with distributed.Client(scheduler_file=str(address), timeout=60) as client:
            client.wait_for_workers(1)
            where = client.scheduler.address
        monitor = Monitor(lambda _: journal.read_text().count("\n") > 4 and scheduler.kill())
        with pytest.raises(SupertreeError, match=r"scheduler .* was lost"):
            infer(TREES, bootstrap=500, scheduler=where, resume=journal, monitor=monitor)
    finally:
        for process in scheduler, worker:
            process.kill()
            process.wait()
    assert 4 < journal.read_text().count("\n") < 500
