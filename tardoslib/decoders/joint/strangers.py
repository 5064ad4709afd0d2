"""Who else may have had a hand in a leak, given those who are accused?

A stranger may be one more member of the coalition, supply a small share of the positions, or supply one
stretch. The leak alone has something to say on each: where a stranger supplies it, it follows the biases more
closely than the accused's bits account for.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from ...arrays import Bytes, Floats, Indices
from ...estimation import MARGIN, fit
from ...leaks import Leak
from ...likelihood import Counts, likelihood, ones_seen
from ...limits import COLLUDERS_LIMIT
from ..inquiry import Inquiry

SHARES = np.geomspace(0.005, 0.5, 21)  # of the positions, that a faint stranger may supply
PLACE_NATS = 8.0  # the evidence that a stretch needs beyond a threshold, since it could have been anywhere
TRIM = 0.15  # of a likely stretch is left off each end, because its ends are uncertain
LESSER_SHARE = 3.0  # nats off the support for a share that seems too small to prove, as it may only seem so
EVIDENT = 3.0  # support at which a stranger is taken to exist, whether or not a sieve would find anyone
PLAUSIBLE = -1.0  # support below which a stranger is not looked for
PLAUSIBLE_STRETCH = 1.0  # higher, because among so many places some have support by chance
POSITIONS_A_STRETCH = 256  # sifting for a stretch costs about as much as deriving half as many
BYSTANDERS = 500  # the most innocents expected to turn up in the search for one stranger
CROWD = 8  # strangers at once: against a minority vote, one alone explains nothing
EVEN_BIASES = 0.15  # their standard deviation; the arcsine law's is 0.35
NOTICEABLE_NOISE = 0.02  # the share of bits that go against all of the accused
LIKELY_ODDS = -4.0  # log odds of guilt at which a user is taken to be the evident stranger


def hunt(inquiry: Inquiry, accused: tuple[int, ...], listed: Indices) -> Indices | None:
    """The ``listed``, and whoever turns up in sifting for each stranger whom the leak does not rule out.

    None if only the whole code can tell: the leak shows a crowd or someone who is not found, or cannot say.
    """
    code, known, has_sifted = inquiry.code, np.array(accused, np.int64), False
    floor = np.log(inquiry.population / BYSTANDERS)  # by Markov's inequality

    def sift(ratios: Floats) -> Indices:
        return np.union1d(listed, code.sift(ratios, floor, ratios)[0])

    while 0 < len(known) < COLLUDERS_LIMIT:
        remainder = Remainder(inquiry.leak, code.biases, code.codewords(known), -np.log(inquiry.level(1)))
        likeliest = max(remainder.members(1), remainder.faint(), key=lambda stranger: stranger.support)
        if remainder.is_inscrutable() or remainder.members(CROWD).support > max(likeliest.support, EVIDENT):
            break
        if likeliest.support <= EVIDENT:
            stretches = remainder.stretches(PLAUSIBLE_STRETCH)
            if len(stretches) * POSITIONS_A_STRETCH > code.length:
                break
            plausible = [likeliest.weights] if likeliest.support > PLAUSIBLE else []
            for ratios in chain(plausible, map(remainder.supplier, stretches)):
                listed = sift(ratios)
            return listed
        others = np.setdiff1d(listed, known)
        scores = code.subset(others).scores(likeliest.weights) if len(others) else np.empty(0)
        if scores.max(initial=-np.inf) > np.log(inquiry.population) + LIKELY_ODDS:
            known = np.append(known, others[scores.argmax()])
        elif has_sifted:
            break
        else:
            listed, has_sifted = sift(likeliest.weights), True
    return None


class Stranger(NamedTuple):
    """One way to have had a hand in the leak."""

    support: float  # the log likelihood ratio of the leak, for such a stranger against the accused alone
    weights: Floats  # the log likelihood ratios that would pick the stranger out


class Remainder:
    """What the ``known`` codewords leave unexplained, to a stranger who could be proved by ``nats``."""

    def __init__(self, leak: Leak, biases: Floats, known: Bytes, nats: float) -> None:
        self._leak, self._biases, self._size, self._nats = leak, biases, len(known), nats
        self._counts = Counts.of(biases, 0, ones_seen(known))
        self._fit = fit(leak, self._counts, self._size)
        self._alone = likelihood(leak, self._fit.theta, self._counts)
        # A copied bit is read as it would be if the whole coalition held it.
        agreeing = (Counts.of(biases, 0, np.full(len(biases), bit * self._size)) for bit in (0, 1))
        self._copied = np.array([likelihood(leak, self._fit.theta, counts) for counts in agreeing])

    def is_inscrutable(self) -> bool:
        """Whether the leak seems noisy, and the biases are too even to tell noise from strangers."""
        noise = max(self._fit.theta[0], 1 - self._fit.theta[-1])
        return bool(self._biases.std() < EVEN_BIASES and noise > NOTICEABLE_NOISE)

    def members(self, count: int) -> Stranger:
        """One of ``count`` more colluders, who are on a par with the others."""
        seen = self._counts.seen
        found = fit(self._leak, Counts.of(self._biases, count, seen), self._size + count)
        rest = Counts.of(self._biases, count - 1, seen)
        given = np.array([likelihood(self._leak, found.theta, rest.shifted(bit)) for bit in (0, 1)])
        return Stranger(found.evidence - self._fit.evidence, self._weigh(given)[1])

    def faint(self) -> Stranger:
        """Someone who supplies scattered positions, just enough of them to be proved."""
        theta, seen, read = self._fit.theta, self._counts.seen, ~self._leak.unread
        typical = np.bincount(seen, self._biases * read, len(theta)) / np.bincount(
            seen, read, len(theta)
        ).clip(1)
        ones = theta[0] + (theta[-1] - theta[0]) * typical
        lesser = -np.inf
        for share in SHARES:
            rest = np.clip((theta - share * ones) / (1 - share), MARGIN, 1 - MARGIN)  # theta had absorbed it
            given = (1 - share) * likelihood(self._leak, rest, self._counts) + share * self._copied
            support, weights, evidence = self._weigh(given)
            if evidence.sum() >= self._nats:
                break
            lesser = max(lesser, support.sum() - LESSER_SHARE)
        return Stranger(max(support.sum(), lesser), weights)

    def stretches(self, least: float) -> list[slice]:
        """Where, with support above ``least``, someone may supply a stretch just long enough to be proved."""
        support, _, evidence = self._weigh(self._copied)
        rising, reach = np.append(0, np.cumsum(support)), np.append(0, np.cumsum(evidence.clip(0)))
        span = self._nats + PLACE_NATS
        starts = reach[reach + span <= reach[-1]]
        supports, found = rising[np.searchsorted(reach, starts + span)] - rising[: len(starts)], []
        while supports.max(initial=-np.inf) > least:
            start = starts[supports.argmax()]
            found.append(slice(*np.searchsorted(reach, [start + TRIM * span, start + (1 - TRIM) * span])))
            supports[np.abs(starts - start) < (1 - 2 * TRIM) * span] = -np.inf
        return found

    def supplier(self, stretch: slice) -> Floats:
        """The log likelihood ratios that would pick out whoever supplied a stretch."""
        weights = np.zeros_like(self._copied)
        weights[:, stretch] = self._weigh(self._copied)[1][:, stretch]
        return weights

    def _weigh(self, given: Floats) -> tuple[Floats, Floats, Floats]:
        """From P(reading | the stranger's bit): each position's support, weights and expected evidence."""
        joint = given * [1 - self._biases, self._biases]
        overall = joint.sum(axis=0)
        weights = np.log(given / overall) * ~self._leak.unread
        return np.log(overall / self._alone), weights, (joint * weights).sum(axis=0) / overall
