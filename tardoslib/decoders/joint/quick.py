"""Shortcuts for a code so large that reading it is nearly all of the cost.

The quick test is the decoder's main test among those who get through a sieve. Each user gets through on their
own codeword alone, so the test's proof is unchanged. It also covers a user who was sifted out and turns up
later, if the test is the very one that they would have had on the list. If nobody else seems to have had a
hand in the leak, the thorough tests are skipped. That may depend on anything: skipping only lowers the risk.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...arrays import Floats, Indices
from ...codes import Code
from ...codes.block import Block
from ...codes.screen import Screen, best
from ...tails import as_log_ratios
from ..inquiry import Inquiry
from ..iterative import Scan
from ..verdict import SUSPECTS, Verdict, unite
from .search import Opening
from .strangers import hunt
from .trial import one_round, shortlist

R = TypeVar("R")
Test = Callable[[Inquiry, Indices, Opening, tuple[int, ...]], Verdict]

LARGE_USERS = 2**21  # with fewer, the search costs about as much as reading the code
LARGE_BITS = 2**33  # users times length: up to this, a code stays in memory and is read in a moment
QUICK_SHARE = 0.1  # small, because every leak that needs the thorough tests has paid it in vain
CLEAR_NATS = 40.0  # the sieve is made for a colluder who is worth so much evidence, and may lose fainter ones


def is_large(code: Code) -> bool:
    """Decided by size alone, so that a code gives the same verdict in memory or not."""
    return code.n_users >= LARGE_USERS and code.n_users * code.length > LARGE_BITS


def with_shortcuts(inquiry: Inquiry, test: Test, thorough: Callable[[Inquiry], Verdict]) -> Verdict:
    """``test`` on a sifted shortlist; unless that explains the leak, ``thorough`` on the budget left."""
    hurried, rest = (replace(inquiry, share=inquiry.share * part) for part in (QUICK_SHARE, 1 - QUICK_SHARE))
    listed, opening = shortlist(inquiry, sifted)
    quick = test(hurried, listed, opening, ())
    explained = len(quick.accused) >= inquiry.enough
    if not explained and (found := hunt(rest, quick.accused, listed)) is not None:
        rehearsal = thorough(replace(rest, code=inquiry.code.subset(found)))
        provable = found[list(rehearsal.accused)]
        for user in np.setdiff1d(provable, listed):  # one at a time, so that the others stay the sieve's own
            users = np.union1d(listed, user)
            pool = inquiry.code.subset(users)
            late = opening._replace(pool=pool, scores=pool.scores(opening.weights))
            proved = quick.evidence + test(hurried, users, late, tuple(listed.tolist())).evidence
            quick = one_round(hurried, proved, quick.attack, quick.suspects(SUSPECTS))
        explained = len(quick.accused) >= inquiry.enough or bool(np.isin(provable, quick.accused).all())
    quick = replace(quick, rounds=tuple(replace(played, test="quick") for played in quick.rounds))
    return quick if explained else unite("joint", inquiry, [quick, thorough(rest)])


def sifted(code: Code, weights: Floats, floor: float, _at_least: int) -> tuple[Indices, Floats]:
    """A scan that may lose users who do not stand out clearly. A leak too short for that loses everyone."""
    ratios = as_log_ratios(weights, code.biases, CLEAR_NATS)
    if ratios is None:
        return np.empty(0, np.int64), np.empty(0)
    return code.sift(weights, floor, ratios)


def scan_beside(visit: Callable[[Block], R], results: list[R]) -> Scan:
    """The usual scan, which also shows every block to ``visit`` and adds what it returns to ``results``."""

    def scan(code: Code, weights: Floats, floor: float, at_least: int) -> tuple[Indices, Floats]:
        screen = Screen(weights)
        both = list(code.map_blocks(lambda block: (screen.select(block, floor, at_least), visit(block))))
        results.extend(result for _, result in both)
        return best([found for found, _ in both], floor, at_least)

    return scan
