"""Attacks. With sigma ones among their c bits, the colluders output a 1 with chance theta[sigma]."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, as_bits, as_count, as_floats, as_generator
from .leaks import Leak
from .limits import COLLUDERS_LIMIT

ATTACKS = ("interleaving", "majority", "minority", "coin-flip", "worst")
NAMED_ATTACKS = (*ATTACKS, "joint-worst")


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Attack:
    """A collusion strategy: ``theta`` has one probability for each sigma from 0 to the coalition's size.

    The marking assumption is theta[0] = 0 and theta[-1] = 1. It is not required.

    >>> import tardoslib as tl
    >>> tl.Attack([0, 0, 0.5, 1, 1]) == tl.Attack.named("majority", 4)
    True

    :param theta: For each sigma, the chance of outputting a 1 where sigma of the colluders hold one.
    :raises ValueError: If ``theta`` is not a list of 2 to 201 probabilities.
    """

    theta: Floats

    def __init__(self, theta: ArrayLike) -> None:
        theta = as_floats(theta, "theta")
        as_count(len(theta), "the length of theta (the coalition's size plus one)", 2, COLLUDERS_LIMIT + 1)
        if theta.min() < 0 or theta.max() > 1:
            raise ValueError("theta must hold probabilities, between 0 and 1")
        object.__setattr__(self, "theta", theta)

    def __repr__(self) -> str:
        return f"Attack({self.theta.round(3).tolist()})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attack) and np.array_equal(self.theta, other.theta)

    def __hash__(self) -> int:
        return hash(tuple(self.theta))

    @property
    def size(self) -> int:
        """The number of colluders, c."""
        return len(self.theta) - 1

    @classmethod
    def named(cls, name: str, size: int) -> "Attack":
        """One of the five attacks of the 2009 paper, or ``joint-worst``, for ``size`` colluders.

        ``interleaving`` copies a random colluder; ``majority`` and ``minority`` vote, with a coin for ties;
        ``coin-flip`` tosses a coin wherever the copies differ. On arcsine biases, ``worst`` minimises the
        rate of a single decoder, and ``joint-worst`` that of a joint one. For other biases, see
        :func:`worst_attack`.

        :param name: One of those six. ``tardoslib.ATTACKS`` lists the paper's five.
        :param size: The number of colluders, from 1 to 200.
        :returns: The attack, which keeps the marking assumption.
        :raises ValueError: If the name is unknown or the size out of range.
        """
        share = np.arange(as_count(size, "the coalition's size", 1, COLLUDERS_LIMIT) + 1) / size
        match name:
            case "interleaving":
                theta = share
            case "majority":
                theta = np.heaviside(share - 0.5, 0.5)
            case "minority":
                theta = np.heaviside(0.5 - share, 0.5)
            case "coin-flip":
                theta = np.full(size + 1, 0.5)
            case "worst" | "joint-worst":
                from .information import worst_attack  # it imports this file, and SciPy's slow optimiser

                theta = worst_attack(size, decoding="single" if name == "worst" else "joint").theta
            case _:
                raise ValueError(f"unknown attack {name!r}: choose from {', '.join(NAMED_ATTACKS)}")
        return cls(np.concatenate([[0], theta[1:-1], [1]]))

    def forge(self, codewords: ArrayLike, *, rng: np.random.Generator) -> Leak:
        """Mix the coalition's codewords into a leak.

        >>> import numpy as np
        >>> import tardoslib as tl
        >>> copies = [[0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 0, 0]]
        >>> tl.Attack.named("majority", 3).forge(copies, rng=np.random.default_rng(0)).bits.tolist()
        [0, 1, 0, 1]

        :param codewords: One row of bits for each colluder.
        :param rng: The source of the colluders' random choices.
        :returns: A leak of hard bits.
        :raises ValueError: If there are not :attr:`size` rows of bits, or ``rng`` is not a generator.
        """
        bits = as_bits(codewords, "codewords", ndim=2)
        if len(bits) != self.size:
            raise ValueError(f"this attack takes {self.size} codewords, not {len(bits)}")
        chances = self.theta[bits.sum(axis=0, dtype=np.int64)]
        return Leak.from_bits(as_generator(rng).random(len(chances)) < chances)


def as_attack(attack: Attack | ArrayLike) -> Attack:
    """An attack, or its theta."""
    return attack if isinstance(attack, Attack) else Attack(attack)
