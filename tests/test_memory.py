"""The error of a task that cannot fit in memory."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from mlsupertree import infer
from mlsupertree.errors import SupertreeError
from mlsupertree.memory import require_memory


def python(code):
    prelude = "from mlsupertree.memory import require_memory\n"
    return subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True)


def test_a_need_beyond_the_machine_is_named_with_the_advice():
    require_memory(3e8, "little")
    wording = (
        r"^Not enough memory for much: the run needs about 1,000,00\d.\d GB, and .* Ask less.$"
    )
    with pytest.raises(SupertreeError, match=wording) as caught:
        require_memory(1e15, "much", "Ask less.")
    error = pickle.loads(pickle.dumps(caught.value))  # as from a Dask worker
    assert error.code == "not-enough-memory"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits the address space.")
def test_a_limit_on_the_address_space_counts():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))\n"
    run = python(limit + "require_memory(5e8, 'half'); require_memory(1e9, 'all')")
    assert "for all" in run.stderr and "(ulimit -v) is limited to 1,000 MB" in run.stderr


def test_a_small_need_imports_nothing():
    run = python("import sys; require_memory(1e6, 'it'); print('psutil' in sys.modules)")
    assert run.stdout == "False\n"


def test_dating_that_cannot_fit_ends_before_the_search(monkeypatch):
    monkeypatch.setattr("mlsupertree.dating.dater._BYTES_PER_NODE", 1e15)
    with pytest.raises(SupertreeError, match=r"ages of the dated source trees.*`dates` no"):
        infer(Path(__file__).parents[1] / "examples" / "dated.nwk")
