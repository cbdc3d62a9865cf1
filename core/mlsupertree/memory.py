"""The error of a stage that knows that it cannot fit in memory, before it starts."""

from __future__ import annotations

from mlsupertree.errors import NotEnoughMemoryError

# Bytes. A smaller need is not checked, because the imports take 50 ms.
SMALL_NEED = 200_000_000


def require_memory(need: float, task: str, advice: str = "") -> None:
    """Raises unless this process may allocate `need` bytes more than it holds now.

    `task` completes "Not enough memory for", and `advice` is a sentence on how to need less.
    """
    if need < SMALL_NEED:
        return
    limit, held, source = min(_limits(), key=lambda entry: entry[0] - entry[1])
    if held + need > limit:
        raise NotEnoughMemoryError(
            "not-enough-memory",
            f"Not enough memory for {task}: the run needs about {_size(held + need)}, and "
            f"{source} {_size(limit)}. {advice}".rstrip(),
        )


def _limits() -> list[tuple[int, int, str]]:
    """Each limit, how much of it this process holds, and its wording.

    What other processes hold is left out, so that a busy moment fails no run that can succeed. The
    cap of a control group, as under Docker or Slurm, is not seen.
    """
    import resource

    import psutil

    held = psutil.Process().memory_info()
    limits = [(psutil.virtual_memory().total, held.rss, "this machine has")]
    if (space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append((space, held.vms, "the address space (ulimit -v) is limited to"))
    return limits


def _size(count: float) -> str:
    return f"{count / 1e6:,.0f} MB" if count < 2e9 else f"{count / 1e9:,.1f} GB"
