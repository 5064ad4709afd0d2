"""Estimate the attack from the leak, the biases and the codewords of colluders already known.

The leak alone says little about theta's fine detail, and a score built on fitted noise is a poor one. The
default estimate therefore has a prior, whose smoothness the evidence chooses, and leaves theta's ends free.
"""

from collections.abc import Callable
from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bytes, Floats, Indices, as_biases, as_count, as_known
from ..attacks import Attack
from ..leaks import AveragedLeak, Leak, RepeatedLeak, as_leak
from ..likelihood import FLOOR, Counts, likelihood, ones_seen
from ..limits import COLLUDERS_LIMIT, MAX_COLLUDERS
from .newton import Climb, Rows, maximise
from .pools import Pools

MARGIN = 1e-3  # theta stays this far from 0 and 1, so that no reading is taken to be impossible
DEVIATION = 0.4  # of each entry of theta from interleaving, before smoothing: wide enough for any attack
PLAIN_DEVIATION = 0.02  # the same for the joint search's narrow prior: the hardest attacks are about so close


class Penalties(NamedTuple):
    """One prior on theta, by how hard it pulls against two things."""

    roughness: float  # the integral of theta's squared curvature
    lopsidedness: float  # departures from theta[s] = 1 - theta[c - s], which treats the symbols alike


# Symmetric attacks, from a zigzag to a straight line; then any attack, rough or smooth.
PRIORS = tuple(starmap(Penalties, [(0, 1e5), (1e-3, 1e5), (3e-2, 1e5), (10, 1e5), (0, 0), (1e-2, 0)]))

# A gain of a nat or two is what fitting noise brings, so an estimate for scoring need not climb further.
_APPROACH = Climb(pinned=False, margin=MARGIN, tolerance=2.0, max_steps=20)
_LAST_STEP = _APPROACH._replace(max_steps=1)
# The joint search compares the heights of its fits, and starts each from the last: finer, and shorter.
REFIT = Climb(pinned=False, margin=MARGIN, tolerance=1.0, max_steps=8)
_REPEAT_STEPS = 6  # repeats show theta so plainly that few are needed
_REPEAT_PRIOR = 4.0  # imagined readings at each sigma that follow interleaving
_EXACT_TOLERANCE = 0.01  # nats, for a true maximum of the likelihood
_EXACT_STEPS = 100  # only a guard: Newton's method needs far fewer


class Fit(NamedTuple):
    """A strategy, and the log evidence for it, which compares across sizes."""

    theta: Floats
    evidence: float
    prior: int = 0  # which of the priors won


def estimate_attack(
    leak: Leak | ArrayLike, biases: ArrayLike, known: ArrayLike | None = None, size: int = MAX_COLLUDERS
) -> Attack:
    """Estimate the attack as the decoders do, for a coalition of an assumed size.

    A leak alone cannot reveal the size, since a larger coalition can imitate a smaller one. Too large a
    ``size`` gives an attack that imitates the true one, and still scores users well. Averaged copies have
    no strategy to estimate, but they do reveal their size, up to the given one.

    >>> import numpy as np
    >>> import tardoslib as tl
    >>> code = tl.Code.generate(n_users=3, length=20_000, key=bytes(32))
    >>> leak = tl.Attack.named("minority", 3).forge(code.codewords([0, 1, 2]), rng=np.random.default_rng(0))
    >>> tl.estimate_attack(leak, code.biases, size=3).theta.round(1).tolist()
    [0.0, 1.0, 0.0, 1.0]

    :param leak: A leak, or plain bits.
    :param biases: The code's biases.
    :param known: The codewords of colluders already known, one a row.
    :param size: The coalition's assumed size, from 1 to 200, with the known colluders included.
    :returns: The most probable attack under a smoothing prior. The marking assumption is not imposed.
    :raises ValueError: If an argument is malformed, the lengths differ, or ``size`` is less than the number
        of known colluders.
    """
    leak, biases, known, size = _checked(leak, biases, known, size)
    smallest = min(len(known) + 1, size) if leak.shows_count else size
    fits = map(fitter(leak, biases, ones_seen(known), len(known)), range(smallest, size + 1))
    return Attack(max(fits, key=lambda found: found.evidence).theta)


def fitter(leak: Leak, biases: Floats, seen: Indices, n_known: int) -> Callable[[int], Fit]:
    """From a size to the best strategy at that size, if ``n_known`` of the colluders hold ``seen`` ones."""
    if leak.shows_count:
        return lambda size: fit(leak, Counts.of(biases, size - n_known, seen), size)
    pools = Pools.of(leak, biases, seen)

    def fit_pools(size: int) -> Fit:
        rows, priors = pools.rows(size - n_known), _precisions(size)
        # Comparing priors is the dear part, so climb under the most neutral and compare once, at the top.
        near = maximise(rows, _start(size), priors[-1:], _APPROACH)[0]
        return Fit(*maximise(rows, near, priors, _LAST_STEP))

    return fit_pools


def maximum_likelihood(leak: Leak, biases: Floats, known: Bytes, size: int, *, pinned: bool = True) -> Attack:
    """Equation 8 of the 2011 paper: no prior, and unless ``pinned`` is false, the marking assumption."""
    rows = pooled_rows(*_checked(leak, biases, known, size))
    return Attack(maximise_rows(rows, _start(size), pinned=pinned, tolerance=_EXACT_TOLERANCE)[0])


def pooled_rows(leak: Leak, biases: Floats, known: Bytes, size: int) -> Rows:
    """What an estimate at this ``size`` maximises."""
    return Pools.of(leak, biases, ones_seen(known)).rows(size - len(known))


def maximise_rows(rows: Rows, start: Floats, *, pinned: bool, tolerance: float) -> tuple[Floats, float]:
    """The best theta for ``rows``, with no prior, and its value. ``pinned`` sets the ends to 0 and 1."""
    start = np.concatenate([[0], start[1:-1], [1]]) if pinned else np.array(start)
    no_priors = np.empty((0, len(start), len(start)))
    climb = Climb(pinned=bool(pinned), margin=0.0, tolerance=tolerance, max_steps=_EXACT_STEPS)
    theta, value, _ = maximise(rows, start, no_priors, climb)
    return np.clip(theta, 0, 1), value


def fit(leak: Leak, counts: Counts, size: int, start: Floats | None = None, prior: int | None = None) -> Fit:
    """The best strategy for a belief about the whole coalition, under one ``prior`` or the best of them."""
    if isinstance(leak, AveragedLeak):
        theta = np.linspace(0, 1, size + 1)
        return Fit(theta, float(np.log(likelihood(leak, theta, counts)).sum()))
    rows = Rows(*counts, (1 + leak.soft_bits) / 2, np.ones(leak.length))
    start = _start(size) if start is None else start
    if isinstance(leak, RepeatedLeak):
        # Repeats sharpen a theta but never turn it into a zigzag, so start from what a vote suggests as well.
        voted = maximise(
            rows._replace(one=(1 + np.sign(leak.llr)) / 2), _start(size), _precisions(size), REFIT
        )
        return max(
            (_fit_repeats(leak, counts, theta) for theta in (start, voted[0])),
            key=lambda found: found.evidence,
        )
    if prior is None:
        return Fit(*maximise(rows, start, _search_precisions(size), REFIT))
    return Fit(*maximise(rows, start, _search_precisions(size)[[prior]], REFIT)[:2], prior)


def _fit_repeats(leak: RepeatedLeak, counts: Counts, theta: Floats) -> Fit:
    """Expectation-maximisation: theta[sigma] is the share of ones at positions that seem to hold sigma."""
    sigma, centre = counts.seen[:, None] + np.arange(counts.law.shape[1]), _start(len(theta) - 1)
    for _ in range(_REPEAT_STEPS):
        belief = counts.law * np.take_along_axis(leak.channel(theta)[0], sigma, axis=1) + FLOOR / len(theta)
        belief /= belief.sum(axis=1, keepdims=True)
        ones, zeros = (
            np.bincount(sigma.ravel(), (belief * n[:, None]).ravel(), len(theta))
            for n in (leak.ones, leak.zeros)
        )
        theta = (ones + _REPEAT_PRIOR * centre) / (ones + zeros + _REPEAT_PRIOR)
    return Fit(theta, float(np.log(likelihood(leak, theta, counts)).sum()) - len(theta))  # Akaike's penalty


def _checked(
    leak: Leak | ArrayLike, biases: ArrayLike, known: ArrayLike | None, size: int
) -> tuple[Leak, Floats, Bytes, int]:
    biases, size = as_biases(biases), as_count(size, "size", 1, COLLUDERS_LIMIT)
    known = as_known(known, len(biases))
    if len(known) > size:
        raise ValueError(f"a coalition of {size} cannot include {len(known)} known colluders")
    return as_leak(leak, len(biases)), biases, known, size


def _start(size: int) -> Floats:
    """Interleaving, drawn in from the walls of the box, where logarithms are steep."""
    return np.linspace(0.02, 0.98, size + 1)


@cache
def _precisions(size: int) -> Floats:
    """The precision matrix of each of the priors."""
    identity = np.eye(size + 1)
    bends = np.diff(identity, 2, axis=0)
    roughness, lopsidedness = size**3 * bends.T @ bends, identity + identity[::-1]
    return np.array([identity / DEVIATION**2 + a * roughness + b * lopsidedness for a, b in PRIORS])


@cache
def _search_precisions(size: int) -> Floats:
    """Those, and one for plain interleaving, which suspects could otherwise bend to fit noise."""
    return np.concatenate([_precisions(size), np.eye(size + 1)[None] / PLAIN_DEVIATION**2])
