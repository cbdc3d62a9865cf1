"""Progress within a stage."""

import threading
from pathlib import Path

import mlsupertree
from mlsupertree.jobs import run_jobs
from mlsupertree.monitor import Monitor

STUDIES = Path(__file__).parents[1] / "examples" / "studies.nwk"


def test_a_step_fills_its_stretch_and_stops_with_the_run():
    shares = []
    monitor = Monitor(shares.append)
    step = monitor.within(0.5, 1).within(0, 0.5)
    step.progress(0.5)
    monitor.stop("time limit")
    assert shares == [0.625] and step.reason == "time limit"


def test_a_gauge_is_read_while_the_block_waits_and_never_runs_back():
    shares, readings, seen = [], iter([0.4, 0.3]), threading.Event()
    monitor = Monitor(lambda share: (shares.append(share), seen.set()))
    with monitor.following(lambda: next(readings, 0)):
        assert seen.wait(60)
    assert len(shares) > 1 and set(shares) == {0.4}


def test_a_job_shows_progress_before_it_ends():
    seen = threading.Event()
    monitor = Monitor(lambda share: share == 0.25 and seen.set())

    def halfway(for_jobs, task):
        for_jobs.progress(0.5)
        return seen.wait(60)

    outcomes = run_jobs(halfway, monitor.for_jobs(), [0, 1], {"threads": 1}, monitor=monitor)
    assert outcomes == [True, True]


def test_watching_changes_no_tree():
    shares = []
    watched = mlsupertree.infer(STUDIES, monitor=Monitor(shares.append))
    assert watched.newick == mlsupertree.infer(STUDIES).newick
    assert min(shares) >= 0 and 0 < shares[0] < 1 and shares[-1] == 1
