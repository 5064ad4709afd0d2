"""The one likelihood: P(reading | ones seen so far, unknown colluders left, theta).

At each position the coalition holds sigma ones, outputs a 1 with probability theta[sigma], and the output is
read, perhaps with doubt. What we believe about sigma is a :class:`Counts`. Side information, a suspect's own
bit and the suspicions of the joint decoder only change that belief.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bytes, Floats, Indices, as_biases, as_known
from .attacks import Attack, as_attack
from .leaks import Leak, as_leak
from .machine import kernel

FLOOR = 1e-18  # added to likelihoods, so that what a model calls impossible still has a finite weight
_BATCH = 2**18  # entries of a law that stay in the cache


class Counts(NamedTuple):
    """A belief: at position i, some colluders hold ``seen[i] + s`` ones with chance ``law[i, s]``."""

    seen: Indices
    law: Floats

    @classmethod
    def of(cls, biases: Floats, unknown: int, seen: Indices | None = None) -> "Counts":
        """``unknown`` colluders drawn from the biases, beside known ones who hold ``seen`` ones."""
        law = _binomial(biases.copy(), unknown)  # a read-only array would have the kernel compiled again
        return cls(np.zeros(len(biases), np.int64) if seen is None else seen, law)

    def shifted(self, bit: int) -> "Counts":
        """The same colluders and one more, who holds ``bit`` everywhere."""
        return Counts(self.seen + bit, self.law)


def ones_seen(codewords: Bytes) -> Indices:
    """The side information rho: how many of the known colluders hold a 1 at each position."""
    return np.asarray(codewords.sum(axis=0, dtype=np.min_scalar_type(len(codewords))), np.int64)


def chance_of_one(theta: Floats, counts: Counts) -> Floats:
    """P(y = 1) at each position (2009, eq. 10 and 12; 2011, eq. 2 to 5).

    >>> chance_of_one(np.array([0, 0, 1, 1.0]), Counts.of(np.array([0.5, 0.1]), unknown=3)).round(3)
    array([0.5  , 0.028])
    """
    return _mix(np.ones((len(counts.seen), 1)), np.array([theta]), *counts)


def likelihood(leak: Leak, theta: Floats, counts: Counts) -> Floats:
    """P(reading) at each position, up to a factor that depends on the reading alone."""
    return _mix(*leak.channel(theta), *counts) + FLOOR


def likelihood_table(leak: Leak, theta: Floats, seen: Indices, unknown: int) -> Floats:
    """Row s: P(reading) at each position, if ``unknown`` colluders add s ones to those ``seen``."""
    channel, certain = leak.channel(theta), np.ones((len(seen), 1))
    return np.array([_mix(*channel, seen + s, certain) for s in range(unknown + 1)])


def likelihood_ratios(leak: Leak, theta: Floats, others: Counts, biases: Floats) -> Floats:
    """Row x: P(reading | one more colluder holds x) / P(reading), given a belief about the ``others``."""
    readings, outputs = leak.channel(theta)
    given = np.array([_mix(readings, outputs, *others.shifted(bit)) for bit in (0, 1)]) + FLOOR
    ratios: Floats = given / ((1 - biases) * given[0] + biases * given[1])
    ratios[:, leak.unread] = 1
    return ratios


def informed_weights(
    leak: Leak | ArrayLike, theta: Attack | ArrayLike, biases: ArrayLike, known: ArrayLike | None = None
) -> Floats:
    """The most powerful linear score against one colluder, if the attack is as given (2011, eq. 1).

    To accuse with these weights, neither ``theta`` nor ``known`` may depend on the tested user's codeword.

    >>> import tardoslib as tl
    >>> tl.informed_weights([1, 0], tl.Attack.named("interleaving", 2), [0.2, 0.5]).round(2)
    array([[-0.69,  0.41],
           [ 1.1 , -0.69]])

    :param leak: A leak, or plain bits.
    :param theta: An attack, or its theta. If it is not known, see :func:`estimate_attack`.
    :param biases: The code's biases.
    :param known: The codewords of colluders already known, one a row. They count towards the attack's size.
    :returns: A table whose entry [x, i] is log P(reading i | a colluder holds x) / P(reading i).
    :raises ValueError: If an argument is malformed, the lengths differ, or the known colluders leave no room
        for another.
    """
    theta, biases = as_attack(theta).theta, as_biases(biases)
    leak, known = as_leak(leak, len(biases)), as_known(known, len(biases))
    if len(known) > len(theta) - 2:
        raise ValueError(f"a coalition of {len(theta) - 1} has no room for more than the {len(known)} known")
    return weights_beside(leak, theta, biases, ones_seen(known), len(theta) - 2 - len(known))


def weights_beside(leak: Leak, theta: Floats, biases: Floats, seen: Indices, unknown: int) -> Floats:
    """Those weights, beside colluders who hold ``seen`` ones and so many ``unknown`` others."""
    step = _BATCH // (unknown + 1)
    ratios = [
        likelihood_ratios(leak[part], theta, Counts.of(biases[part], unknown, seen[part]), biases[part])
        for part in (slice(start, start + step) for start in range(0, len(biases), step))
    ]
    return np.log(np.hstack(ratios))


@kernel
def _binomial(biases: Floats, trials: int) -> Floats:
    ways = np.full(trials + 1, 1.0)
    for s in range(trials):
        ways[s + 1] = ways[s] * (trials - s) / (s + 1)
    law = np.empty((len(biases), trials + 1))
    ones, zeros = (
        np.full((trials + 1, 32), 1.0),
        np.full((trials + 1, 32), 1.0),
    )  # powers, kept clear of underflow
    for start in range(0, len(biases), 32):
        p = biases[start : start + 32]
        for s in range(trials):
            for i in range(len(p)):
                ones[s + 1, i] = max(ones[s, i] * p[i], 1e-150)
                zeros[s + 1, i] = max(zeros[s, i] * (1 - p[i]), 1e-150)
        for i in range(len(p)):
            for s in range(trials + 1):
                law[np.uint64(start + i), s] = ways[s] * ones[s, i] * zeros[np.uint64(trials - s), i]
    return law


@kernel
def _mix(readings: Floats, outputs: Floats, seen: Indices, law: Floats) -> Floats:
    mixed = np.full(len(law), 0.0)
    for i in range(len(law)):
        for k in range(len(outputs)):
            if readings[i, k] > 0:
                total, start = 0.0, np.uint64(seen[i])
                for s in range(law.shape[1]):
                    total += law[i, s] * outputs[k, start + np.uint64(s)]
                mixed[i] += readings[i, k] * total
    return mixed
