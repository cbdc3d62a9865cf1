"""Runs a command and measures the whole process.

A child's peak memory is never reported below its parent's, so the scripts that use this module
load nothing large, and leave generating and scoring to other processes.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass

PRODUCT = [sys.executable, "-m", "mlsupertree"]


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float
    failure: str  # empty if the command succeeded

    def cells(self):
        return [f"{self.seconds:.2f}", f"{self.cpu_seconds:.2f}", f"{self.megabytes:.0f}"]


USAGE_COLUMNS = ["seconds", "cpu_seconds", "peak_mb"]


def measure(command, folder, timeout):
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log, start_new_session=True
        )
        timer = threading.Timer(timeout, os.killpg, [process.pid, signal.SIGKILL])
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    failure = ""
    if process.returncode:
        failure = f"no answer in {timeout:g} s" if seconds >= timeout else f"failed: {last_line}"
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit, failure)


def fastest(command, folder, timeout, repeats):
    runs = [measure(command, folder, timeout)]
    while len(runs) < repeats and not runs[-1].failure:
        runs.append(measure(command, folder, timeout))
    return min(runs, key=lambda usage: usage.seconds)


def add_run_arguments(parser):
    parser.add_argument("--repeats", type=int, default=1, help="report the fastest of so many")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each run")


def print_row(cells):
    print(*cells, sep="\t", flush=True)
