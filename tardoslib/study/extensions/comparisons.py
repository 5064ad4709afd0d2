"""The league's experiments. Each plays the trial of `compare`, on a grid of its own."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tardoslib.arrays import Floats
from tardoslib.attacks import NAMED_ATTACKS
from tardoslib.codes import Code
from tardoslib.study.experiment import Row, experiment
from tardoslib.study.league.bench import ARCSINE, COLUMNS, Bench, gibbs, named

RULES = Bench({}, levels=[1e-3], c_max=9)
SETUP = {"n": 1000, "c": 5, "attack": "interleaving", "biases": ARCSINE}
ROC_LEVELS = [0.01, 0.03, 0.1, 0.2, 0.4, 0.8]


def _cut_off(m: int, rng: np.random.Generator, cutoff: float) -> Floats:
    return Code.generate(1, m, rng.bytes(32), cutoff=cutoff).biases


CUT_OFF = {f"cut-off {cutoff}": partial(_cut_off, cutoff=cutoff) for cutoff in (0.003, 0.01, 0.03, 0.1)}


@experiment(
    chapter="league",
    grid=SETUP
    | {
        "attack": list(NAMED_ATTACKS),
        "m": [50, 100, 150, 200, 300, 400, 600, 800, 1200, 1600, 2200, 3000],
    },
    trials=40,
    quick={"trials": 2},
    columns=COLUMNS,
    check={"m": 400, "trials": 2},
)
def league(rng: np.random.Generator, **setup: Any) -> Iterator[Row]:
    """How many colluders does each decoder catch from each attack, at each code length?"""
    blind = named("symmetric", "laarhoven", "em", "single", "published", "iterative", "joint")
    return replace(RULES, decoders=blind | named("informed", "genie")).play(rng, **setup)


@experiment(
    chapter="league",
    # The length needed grows as c squared, so the lengths tried do too.
    grid=[
        SETUP | {"c": c, "m": [k * c**2 for k in (11, 15, 20, 27, 36, 48, 64, 85, 115, 150)]}
        for c in (2, 3, 5, 8)
    ],
    trials=50,
    quick={"trials": 2},
    columns=COLUMNS,
    check={"c": 3, "m": 243},
)
def league_sizes(rng: np.random.Generator, **setup: Any) -> Iterator[Row]:
    """How does the length that each decoder needs grow with the coalition?"""
    decoders = named("symmetric", "laarhoven", "iterative", "joint", "genie")
    return replace(RULES, decoders=decoders).play(rng, **setup)


@experiment(
    chapter="league",
    grid=SETUP | {"attack": ["interleaving", "minority", "worst"], "biases": [ARCSINE, *CUT_OFF], "m": 1200},
    trials=200,
    quick={"trials": 2},
    columns=COLUMNS,
    check={"biases": "cut-off 0.01"},
)
def league_cutoffs(rng: np.random.Generator, **setup: Any) -> Iterator[Row]:
    """What does a cut-off on the biases do for the three scores that estimate nothing?"""
    return replace(RULES, decoders=named("symmetric", "oosterwijk", "laarhoven"), laws=CUT_OFF).play(
        rng, **setup
    )


@experiment(
    chapter="league",
    grid=[
        SETUP | {"c": 3, "m": 150},
        SETUP | {"c": 5, "m": 400},
        SETUP | {"attack": "worst", "c": 5, "m": 350, "trials": 150},
    ],
    trials=300,
    quick={"trials": 3},
    columns=COLUMNS,
    check={"c": 3, "trials": 2},
)
def league_ceiling(rng: np.random.Generator, **setup: Any) -> Iterator[Row]:
    """At equal measured rates of false accusation, how close does `trace` come to the best possible?"""
    decoders = named("laarhoven", "joint", "gibbs", "gibbs-informed")
    # The true coalition is an exact draw from the posterior. Chains that mix forget having started there.
    decoders["gibbs-from-truth"] = lambda inquiry, rng, attack, coalition: gibbs(
        inquiry, rng, attack, coalition
    )
    return replace(RULES, decoders=decoders, levels=ROC_LEVELS).play(rng, **setup)
