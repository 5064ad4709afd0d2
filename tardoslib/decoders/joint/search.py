"""The search: start, then sweep (update the beliefs, recruit, refit the model) until little moves.

The beliefs give a law for the coalition's count of ones at each position. That law gives estimates of the
size and theta, and new weights, and the weights update the beliefs. Nothing here is proved, and nothing needs
to be: a bad search, or a bad constant, costs catches but never innocents.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats
from ...attacks import Attack
from ...codes import Code
from ..inquiry import Inquiry
from .beliefs import Beliefs, Scene, first_beliefs, reading_table, recruit, update
from .models import Models, largest_size, refit, vacant_seat_weights

FIRST_SIZES = 12  # guesses at the size, spaced geometrically; the sweeps refine the best
SMALLEST_FIRST_SIZE = 3  # fewer colluders stand out anyway, and the sweeps can still shrink to them
HOPELESS_LOG_ODDS = -10  # users below this add next to nothing to a guess's support
MAX_SWEEPS = 10  # bounds the cost of a search that never settles
UPDATES_A_SWEEP = 3  # an update of the beliefs costs much less than a refit
SETTLED = 0.1  # a sweep that moves guilt by less, a tenth of a colluder, is the last
TRAP_EMPTY_SEATS = 1.5  # more than the vacant seat and some doubt: someone is still to be found
TRAP_DIP = 0.03  # a fall in theta from one sigma to the next that counts as a zigzag, not as noise
CROWDED_LENGTH = 4096  # a shorter code exposes too few colluders for shortcuts to save much
MOSTLY_FOUND = 0.7  # the share of a crowd that must be found before its model is trusted to stop a search
PLATEAU = 1.0  # a gain in log evidence too small to sweep a crowd again for
GROUP_SWEEPS = 4  # a search without a whole group only gives a start to others, and would never settle
RESTARTS = 2  # larger sizes tried after a possible trap: one of each parity


class Opening(NamedTuple):
    """Where every search starts: some users' code, an attack and weights from the leak alone, and scores."""

    pool: Code
    attack: Attack
    weights: Floats
    scores: Floats


class Outcome(NamedTuple):
    """Where a search ends."""

    scene: Scene
    beliefs: Beliefs
    models: Models

    def weights(self) -> Floats:
        """The weights that test the absent user."""
        return vacant_seat_weights(*self)


def run_search(
    inquiry: Inquiry, opening: Opening, absent: ArrayLike = (), earlier: Outcome | None = None
) -> Outcome:
    """Search the pool, leaving out the users ``absent`` and keeping a seat vacant in their place.

    No step ranks an absent user against others, so the outcome does not depend on their codewords. That stays
    true if it carries on from an ``earlier`` search, provided they were absent from that one too.
    """
    pool = opening.pool
    scene = Scene(inquiry, pool, np.isin(np.arange(pool.n_users), absent), pool.biases.astype(np.float32))
    if earlier:
        start, _ = recruit(scene, earlier.beliefs, earlier.weights(), earlier.models.size)
        models = earlier.models
    else:
        size, weights = _first_guess(scene, opening)
        start = first_beliefs(scene, weights)
        models = refit(scene, start, Models(size, {}), resize=True)
    outcomes = [_settle(scene, start, models, resize=True)]
    if not inquiry.attack and _may_be_trapped(outcomes[0]):
        size, largest = outcomes[0].models.size, largest_size(inquiry)
        for fixed in range(size + 1, min(size + RESTARTS, largest) + 1):
            models = refit(scene, start, Models(fixed, {}), resize=False)
            outcomes.append(_settle(scene, start, models, resize=False))
    return max(outcomes, key=lambda outcome: outcome.models.current.evidence)


def _first_guess(scene: Scene, opening: Opening) -> tuple[int, Floats]:
    """A size to start from, and the opening weights rescaled to it.

    Those were made for the largest coalition, and a smaller one's weights are stronger in about inverse
    proportion to its size. The best size is the one at which the users' odds of guilt are highest.
    """
    inquiry, p, scores = scene.inquiry, opening.pool.biases, opening.scores[~scene.absent]
    smallest = inquiry.size if inquiry.attack else min(SMALLEST_FIRST_SIZE, inquiry.size)
    support, weights = {}, {}
    for size in sorted({round(size) for size in np.geomspace(smallest, inquiry.size, FIRST_SIZES)})[::-1]:
        gain = inquiry.size / size
        log_means = np.logaddexp(*(gain * opening.weights + np.log([1 - p, p])))
        weights[size] = gain * opening.weights - log_means  # an innocent's ratios have a mean of 1 again
        log_odds = gain * scores - log_means.sum() - np.log(inquiry.population)
        support[size] = np.logaddexp(0, log_odds[log_odds > HOPELESS_LOG_ODDS]).sum()
    best = max(support, key=lambda size: support[size])
    return best, weights[best]


def _settle(scene: Scene, beliefs: Beliefs, models: Models, *, resize: bool) -> Outcome:
    """Sweep until the size stays put and the beliefs barely move, or on a long code until more is no use."""
    crowded = scene.pool.length >= CROWDED_LENGTH
    for _ in range(GROUP_SWEEPS if np.count_nonzero(scene.absent) > 1 else MAX_SWEEPS):
        size, evidence = models.size, models.current.evidence
        beliefs, movement = _revise(scene, beliefs, models.current.theta)
        models = refit(scene, beliefs, models, resize=resize)
        mostly_found = crowded and beliefs.found >= MOSTLY_FOUND * (size - scene.vacant)
        on_a_plateau = mostly_found and models.current.evidence < evidence + PLATEAU
        if models.size == size and (movement < SETTLED or on_a_plateau):
            break
    return Outcome(scene, beliefs, models)


def _revise(scene: Scene, beliefs: Beliefs, theta: Floats) -> tuple[Beliefs, float]:
    """Update the beliefs and recruit, under one strategy. Also returns how far the beliefs moved."""
    table, movement = reading_table(scene, beliefs, theta), 0.0
    if len(table) == 1:  # the known fill the coalition
        return beliefs._replace(guilt=np.zeros(len(beliefs.guilt))), movement
    for _ in range(UPDATES_A_SWEEP):
        beliefs, change = update(scene, beliefs, table)
        movement += change
    weights = np.log(beliefs.ratios[-1], dtype=np.float64)
    beliefs, strongest = recruit(scene, beliefs, weights, size=len(theta) - 1)
    return beliefs, movement + strongest


def _may_be_trapped(outcome: Outcome) -> bool:
    """Whether the search may have stopped at too small a size.

    A theta that zigzags fits much better at the true size, but only once the beliefs have adapted to it.
    A search that ends with such a theta and with empty seats may never have given a larger size that chance.
    """
    empty_seats = outcome.models.size - outcome.beliefs.found
    return bool(empty_seats > TRAP_EMPTY_SEATS and np.diff(outcome.models.current.theta).min() < -TRAP_DIP)
