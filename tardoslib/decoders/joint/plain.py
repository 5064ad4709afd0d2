"""The plainer decoders, run on the shortlist, so that the default never misses what they would easily find.

A search that lacks the only leaker has nothing true to find, and may fit noise. These tests do not search.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Indices
from ...codes import Code
from ..inquiry import Inquiry
from ..iterative import Iterative, Scan
from ..symmetric import symmetric
from ..verdict import Verdict


def by_rounds(inquiry: Inquiry, users: Indices, pool: Code) -> Verdict:
    """The iterative decoder among the ``users``, whose code is ``pool``."""
    return _labelled(Iterative(scan=among(users, pool), shortlist=False)(inquiry))


def by_agreement(inquiry: Inquiry, users: Indices, pool: Code) -> Verdict:
    """The symmetric score, of which an exact copy gets the most that there is."""
    return _labelled(symmetric(inquiry, among(users, pool)))


def needs_whole_budget(inquiry: Inquiry, share: float) -> bool:
    """Whether the leak is so short that an exact copy could be accused, but not on this ``share``."""
    leak, p = inquiry.leak, inquiry.code.biases
    by_chance = np.where(leak.bits, p, 1 - p)[~leak.unread].prod()
    more_to_go_on = inquiry.attack or leak.shows_count
    return not more_to_go_on and inquiry.level(share) < by_chance < inquiry.level(1)


def among(users: Indices, pool: Code) -> Scan:
    """A scan of the shortlist alone. It cuts by score, never by rank."""

    def scan(_code: Code, weights: Floats, floor: float, _at_least: int) -> tuple[Indices, Floats]:
        found, scores = pool.scores_above(weights, floor)
        return users[found], scores

    return scan


def _labelled(verdict: Verdict) -> Verdict:
    return replace(verdict, rounds=tuple(replace(played, test=verdict.decoder) for played in verdict.rounds))
