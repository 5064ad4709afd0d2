"""The joint test on a very long code, where passing messages between a crowd's seats would take hours.

The search is the iterative decoder at a loose level: it guesses most of the coalition, and a few wrong
guesses barely matter in a crowd. Each group is tested beside the guesses of a search that left it out.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...arrays import Bytes, Indices
from ...codes import Code
from ...estimation import estimate_attack
from ...likelihood import informed_weights
from ...limits import COLLUDERS_LIMIT
from ...machine import in_threads
from ...tails import innocent_threshold
from ..inquiry import Inquiry
from ..iterative import Iterative, whole
from ..verdict import Evidence, Verdict
from .models import HEADROOM
from .plain import among
from .trial import GROUPS, one_round

GUESSING_LENGTH = 2**15  # from here on, message passing would keep a borderline crowd waiting for minutes
WRONG_GUESSES = 0.05  # the chance that a round of guessing takes in any innocent
GUESSING_ROUNDS = 5  # later rounds add only the last few


def leave_groups_out(inquiry: Inquiry, users: Indices, pool: Code, accused: tuple[int, ...] = ()) -> Verdict:
    """One round among the shortlisted ``users``. Those already ``accused`` are not tested."""
    biases, groups = inquiry.code.biases, np.arange(len(users)) % GROUPS
    guessed = _guess(inquiry, users, pool, np.ones(len(users), bool))
    candidates = np.searchsorted(users, np.setdiff1d(guessed, accused))

    def test(group: int) -> list[Evidence]:
        known = _seated(inquiry, _guess(inquiry, users, pool, groups != group))
        size = min(COLLUDERS_LIMIT, max(inquiry.size, len(known) + HEADROOM))
        attack = inquiry.attack or estimate_attack(inquiry.leak, biases, known, size)
        weights = informed_weights(inquiry.leak, attack, biases, known)
        threshold = innocent_threshold(weights, biases, inquiry.level(1))
        return [
            Evidence.of(inquiry, users[row], score, threshold, weights, 1, 1)
            for row, score in zip(*pool.scores_above(weights, threshold), strict=True)
            if groups[row] == group and users[row] not in accused
        ]

    label = "Testing candidates" if inquiry.code.progress else ""
    proved = [
        item for found in in_threads(test, np.unique(groups[candidates]).tolist(), label) for item in found
    ]
    known = inquiry.code.codewords(guessed[:COLLUDERS_LIMIT])
    attack = inquiry.attack or estimate_attack(inquiry.leak, biases, known, len(known) or inquiry.size)
    return one_round(inquiry, proved, attack, (user for user in guessed if user not in accused))


def _guess(inquiry: Inquiry, users: Indices, pool: Code, present: NDArray[np.bool_]) -> tuple[int, ...]:
    search = Iterative(
        scan=among(users, pool, present), share=whole, max_rounds=GUESSING_ROUNDS, shortlist=False
    )
    loose = max(WRONG_GUESSES, inquiry.false_positive)
    return search(replace(inquiry, false_positive=loose, share=1.0, enough=COLLUDERS_LIMIT)).accused


def _seated(inquiry: Inquiry, guessed: tuple[int, ...]) -> Bytes:
    """The codewords of as many guesses as leave a seat for the tested user."""
    return inquiry.code.codewords(guessed[: (inquiry.attack.size if inquiry.attack else COLLUDERS_LIMIT) - 1])
