"""Find the high scores in a very large code while deriving a small part of it.

An innocent's log likelihood ratio sinks as positions are added, and a colluder's climbs. So the groups of
positions are read in stages, the most telling first, and after each stage those who have fallen behind are
dropped. That depends on the weights and on the user's own codeword, never on anyone else's.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import Bytes, Floats, Indices
from ..machine import kernel
from .block import Block
from .derivation import GROUP, in_groups
from .screen import Screen

BAR = -3.5  # if the ratios are true, a colluder is below this at some stage about once in 70 times
STAGES = np.geomspace(1.9, 40, 12)  # how far an average innocent has sunk by the end of each, in nats


class Sieve:
    """The stages for one table of log likelihood ratios."""

    def __init__(self, weights: Floats, biases: Floats) -> None:
        sinking = -(weights[0] * (1 - biases) + weights[1] * biases)
        by_group = np.maximum(np.add.reduceat(sinking, range(0, len(biases), GROUP)), 0)
        order = np.argsort(-by_group, kind="stable")[: np.count_nonzero(by_group)]
        *stages, _never_read = np.split(order, np.searchsorted(np.cumsum(by_group[order]), STAGES) + 1)
        self._stages = [(groups, Screen(in_groups(weights, groups))) for groups in stages if len(groups)]
        self.length = GROUP * max(1, sum(map(len, stages)))  # positions read of a survivor

    def survivors(self, users: Indices, read: Callable[[Indices, Indices], Bytes]) -> Indices:
        """Those of ``users`` who never fall below the bar. ``read`` is the code's."""
        users, running = users.copy(), np.zeros(len(users))
        for groups, screen in self._stages:
            if len(users):
                left = _drop(users, running, screen.rough_scores(Block(read(users, groups), 0, len(users))))
                users = users[:left]
        return users


@kernel
def _drop(users: Indices, running: Floats, gains: Floats) -> int:
    """Add the gains, move those who keep up to the front, and count them."""
    left = 0
    for k in range(len(users)):
        score = running[k] + gains[k]
        users[np.uint64(left)], running[np.uint64(left)] = users[k], score
        left += score >= BAR  # no branch to mispredict
    return left
