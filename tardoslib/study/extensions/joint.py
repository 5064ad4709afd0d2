"""The joint decoder at the 2011 paper's own set-ups, with every innocent really scored."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tardoslib.codes import Code
from tardoslib.collusion import collude
from tardoslib.decoders import Inquiry
from tardoslib.decoders.joint.guessing import GUESSING_LENGTH, leave_groups_out
from tardoslib.decoders.joint.trial import leave_one_out, shortlist
from tardoslib.study.experiment import Row, experiment
from tardoslib.study.league.contest import SCORES, Entrant, contest, entrants, genie, informed
from tardoslib.study.meerwald2011.setups import FIG_3, FIG_4


def _against_the_iterative(
    rng: np.random.Generator, n: int, m: int, attack: str, false_positive: float, c_max: int, c: int
) -> Iterator[Row]:
    code = Code.generate(n, m, rng.bytes(32))
    coalition, leak, strategy = collude(rng, code, attack, c)
    decoders = entrants("iterative", "published", "joint") | {"genie": genie(coalition, strategy)}
    return contest(Inquiry(code, leak, false_positive, c_max), coalition, decoders)


@experiment(
    chapter="joint",
    grid=[
        {**FIG_3, "c_max": 12, "c": [6, 7, 8]},
        {**FIG_3, "attack": "worst", "c_max": 12, "c": [8, 9]},
        {**FIG_3, "attack": "joint-worst", "c_max": 12, "c": 7},
    ],
    trials=600,
    quick={"trials": 5},
    columns=SCORES,
    check={"c": 7, "trials": 3},
)
def joint_catches(rng: np.random.Generator, **setup: Any) -> Iterator[Row]:
    """Where the iterative decoder begins to fail, how many colluders does the joint decoder catch?"""
    return _against_the_iterative(rng, **setup)


@experiment(
    chapter="joint",
    grid=[{**FIG_3, "c_max": 12, "c": [7, 8]}, {**FIG_3, "attack": "worst", "c_max": 12, "c": 9}],
    trials=200,
    quick={"trials": 2},
    columns=SCORES,
    check={"c": 7, "trials": 1},
)
def joint_shortfall(
    rng: np.random.Generator, n: int, m: int, attack: str, false_positive: float, c_max: int, c: int
) -> Iterator[Row]:
    """How much of the gap between the joint decoder and the genie comes from not knowing the attack?"""
    code = Code.generate(n, m, rng.bytes(32))
    coalition, leak, strategy = collude(rng, code, attack, c)
    told = {"informed": informed(strategy, "joint"), "genie": genie(coalition, strategy)}
    return contest(Inquiry(code, leak, false_positive, c_max), coalition, entrants("joint") | told)


@experiment(
    chapter="joint",
    grid={**FIG_4, "c": [6, 48, 60]},
    trials=30,
    quick={"trials": 2, "n": 1000, "m": 2500, "c_max": 40, "c": [6, 20]},
    columns=SCORES,
    check={"c": 6, "trials": 1},
)
def joint_crowds(rng: np.random.Generator, **setup: Any) -> Iterator[Row]:
    """How many of up to sixty colluders does the joint decoder catch?"""
    return _against_the_iterative(rng, **setup)


@experiment(
    chapter="joint",
    grid=[
        {**FIG_4, "m": GUESSING_LENGTH, "attack": attack, "c": c, "c_max": c_max}
        for attack, c, c_max in (
            ("interleaving", 6, 50),
            ("interleaving", 34, 50),
            ("worst", 48, 60),
            ("majority", 115, 140),
        )
    ],
    trials=8,
    quick={"trials": 1, "n": 1000, "m": 2500, "c_max": 20, "c": 8},
    columns=SCORES,
    check={"c": 6, "trials": 1},
)
def long_codes(
    rng: np.random.Generator, n: int, m: int, attack: str, false_positive: float, c_max: int, c: int
) -> Iterator[Row]:
    """At the length where guessing takes over from message passing, what does it lose?"""
    code = Code.generate(n, m, rng.bytes(32))
    coalition, leak, _ = collude(rng, code, attack, c)
    searches: dict[str, Entrant] = {
        "message passing": lambda inquiry: leave_one_out(inquiry, *shortlist(inquiry)),
        "guessing": lambda inquiry: leave_groups_out(inquiry, *shortlist(inquiry)),
    }
    return contest(Inquiry(code, leak, false_positive, c_max), coalition, entrants("iterative") | searches)
