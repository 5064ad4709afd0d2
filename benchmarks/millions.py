"""Whole traces among 2**25 users (2011, Fig. 7) against the earlier release, in processor time.

The release derives and scores every user whatever the leak is, so it is timed on a few leaks alone.
"""

from collections.abc import Iterator

import pandas as pd

from tardoslib.study.meerwald2011.setups import FIG_5

from .checkouts import RELEASE, both, catches, run_traces
from .harness import ALL_CORES, Row

JOB = {key: FIG_5[key] for key in ("n", "m", "attack", "noise", "false_positive")} | {
    "max_colluders": FIG_5["c_max"]
}
COLLUDERS, LEAKS, RELEASE_LEAKS = 5, 40, 2
TOO_MANY = 8  # for this length: some stay hidden, so the shortcuts cannot end the trace


def measure() -> Iterator[Row]:
    ours, earlier = both()
    size = "{n:,} × {m:,}".format_map(JOB)
    theirs, _ = run_traces(earlier, **JOB, c=COLLUDERS, seeds=list(range(RELEASE_LEAKS)))
    baseline = f"{RELEASE}, {len(theirs)} leaks ({catches(theirs, COLLUDERS)})", theirs["seconds"].mean()

    def traced(c: int, seed: int) -> pd.DataFrame:
        leak, run = run_traces(ours, **JOB, c=c, seeds=[seed])
        return leak.assign(peak=run.peak_mb)

    usual = pd.concat([traced(COLLUDERS, seed) for seed in range(LEAKS)])
    for c, which, leaks in (
        (COLLUDERS, "all leaks", usual),
        (COLLUDERS, "ended early", usual.query("rounds == 1")),
        (COLLUDERS, "read everything", usual.query("rounds > 1")),
        (TOO_MANY, "read everything", traced(TOO_MANY, 0)),
    ):
        if len(leaks):
            task = f"{c} colluders, {which}: {len(leaks)} ({catches(leaks, c)})"
            seconds, peak = leaks["seconds"].mean(), leaks["peak"].max()
            yield Row(task, size, seconds, *baseline, peak_mb=peak, cores=ALL_CORES)
