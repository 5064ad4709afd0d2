"""Crowds on very long codes, up to the largest coalition and length that are allowed, in processor time."""

from collections.abc import Iterator

from tardoslib.limits import COLLUDERS_LIMIT, LENGTH_LIMIT

from .checkouts import OURS, SMALL, catches, run_traces
from .harness import ALL_CORES, Row

USERS = 1000
SIZES = (30, 20_000), (100, 200_000), (COLLUDERS_LIMIT, LENGTH_LIMIT)  # colluders and length


def measure() -> Iterator[Row]:
    run_traces(OURS, **SMALL)  # compiles
    for c, m in SIZES:
        for attack in "interleaving", "majority":
            leaks, run = run_traces(OURS, n=USERS, m=m, attack=attack, c=c, seeds=[0])
            task, seconds = f"{c} colluders, {attack} ({catches(leaks, c)})", leaks["seconds"].mean()
            yield Row(task, f"{USERS:,} × {m:,}", seconds, peak_mb=run.peak_mb, cores=ALL_CORES)
