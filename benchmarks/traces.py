"""Time some traces with whichever tardoslib is on the path. It uses only what every release offers.

Run as a script, it takes the arguments of `time_traces` in JSON, and prints its answer in JSON.
"""

import json
import sys
import time

import numpy as np

import tardoslib as tl


def time_traces(
    n: int, m: int, attack: str, c: int, seeds: list[int], noise: float = 0.0, **terms: float
) -> list[dict[str, float]]:
    """Each leak's processor seconds and outcome. A code that fits in memory is derived beforehand."""
    code, results = tl.Code.generate(n, m, bytes(32)), []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        coalition = rng.choice(n, c, replace=False)
        leak = tl.Attack.named(attack, c).forge(code.codewords(coalition), rng=rng)
        leak = leak.noisy(noise, rng=rng).hardened() if noise else leak
        if code.resident and not results:
            code.top_scores(np.eye(2, m))
        start = time.process_time()
        verdict = tl.trace(code, leak, **terms)  # type: ignore[arg-type]
        seconds, caught = time.process_time() - start, int(np.isin(verdict.accused, coalition).sum())
        innocents, rounds = len(verdict.accused) - caught, len(verdict.rounds)
        results.append({"seconds": seconds, "caught": caught, "innocents": innocents, "rounds": rounds})
    return results


if __name__ == "__main__":
    time_traces(5000, 512, "majority", 3, [0])  # loads the kernels
    json.dump(time_traces(**json.loads(sys.argv[1])), sys.stdout)
