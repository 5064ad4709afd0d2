"""A leak: what was read from the pirated copy at each position, and how surely.

Hard bits, unread positions and soft readings are all log-likelihood ratios: plus or minus infinity, zero,
and anything between.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Bytes, Floats, Indices, as_bits, as_floats, as_generator, as_number

_NOISE_RANGE = 1e-6, 1e6  # its square divides the readings, and must not overflow them
_TELLING = 32  # so many real readings all have the same sign less than once in a billion leaks


@dataclass(frozen=True, eq=False, repr=False)
class Leak:
    """Readings of a pirated copy. Wherever a leak is expected, a plain array of bits will do.

    Make one with :meth:`from_bits`, :meth:`from_llr`, :meth:`from_average` or :func:`calibrate`.

    >>> import tardoslib as tl
    >>> tl.Leak([2.5, 0.0, -0.7])
    Leak(length=3, unread=1, soft)

    :param llr: log P(reading | 1) / P(reading | 0) at each position, with 0 where nothing was read.
    :param blend_noise: For averaged copies, the deviation of the noise (see :meth:`from_average`).
    :raises ValueError: If ``llr`` holds NaN, or looks like something else: bits, written as 0 and 1 or as
        -1 and +1, or probabilities.
    """

    llr: Floats
    blend_noise: float | None = None
    shows_count = False  # whether a reading tells how many colluders held a 1, not just which bit they chose

    def __new__(cls, llr: ArrayLike = (), blend_noise: float | None = None) -> "Leak":
        return super().__new__(cls if blend_noise is None else AveragedLeak)

    def __post_init__(self) -> None:
        llr = as_signed(self.llr, "llr", infinite=True)
        if llr.any() and _are_symbols(llr):
            raise ValueError(
                "llr holds only -1, 0 and 1, which look like bits: use Leak.from_bits(bits, unread), "
                "or if they really are log-likelihood ratios, Leak.from_llr(llr)"
            )
        object.__setattr__(self, "llr", llr)

    def __repr__(self) -> str:
        return f"Leak(length={self.length}, unread={np.count_nonzero(self.unread)}, {self._kind})"

    def __getitem__(self, positions: slice | Indices) -> Self:
        return self._holding(self.llr[positions], self.blend_noise)

    @staticmethod
    def from_bits(bits: ArrayLike, unread: ArrayLike | None = None) -> "Leak":
        """A leak of hard bits.

        :param bits: 0 or 1 at each position.
        :param unread: A mask of the same length, true where the position carries no information.
        :returns: A leak that is certain of every bit read.
        :raises ValueError: If either holds anything but bits, or their lengths differ.
        """
        llr = np.where(as_bits(bits, "the leak"), np.inf, -np.inf)
        if unread is not None:
            mask = as_bits(unread, "unread")
            if mask.shape != llr.shape:
                raise ValueError(f"unread has {len(mask)} positions but the leak has {len(llr)}")
            llr[mask == 1] = 0
        return Leak._holding(llr)

    @staticmethod
    def from_llr(llr: ArrayLike) -> "Leak":
        """A leak of soft readings whose confidence is known. If it is not, use :func:`calibrate`.

        :param llr: log P(reading | 1) / P(reading | 0) at each position, with 0 where nothing was read.
        :returns: A leak that takes those confidences at their word.
        :raises ValueError: If the values hold NaN, or are not signed, as bits and probabilities are not.
        """
        return Leak._holding(as_signed(llr, "llr", infinite=True))

    @staticmethod
    def from_average(values: ArrayLike, noise: float) -> "Leak":
        """A leak of averaged copies, in which a reading tells how many of the colluders hold a 1.

        :param values: The mean of the colluders' bits, as -1 and +1, plus Gaussian noise; 0 where unread.
        :param noise: The deviation of that noise, from 1e-6 to 1e6.
        :returns: A leak whose ``blend_noise`` is ``noise``.
        :raises ValueError: If the values are not finite and signed, or the noise is out of range.
        """
        noise = as_number(noise, "noise", *_NOISE_RANGE)
        return AveragedLeak._holding(2 * as_signed(values, "values") / noise**2, noise)

    @property
    def length(self) -> int:
        """The number of positions."""
        return len(self.llr)

    @property
    def unread(self) -> NDArray[np.bool_]:
        """Where the reading favours neither bit."""
        return np.asarray(self.llr == 0)

    @property
    def bits(self) -> Bytes:
        """The likelier bit at each position. It means nothing where :attr:`unread` is true."""
        return (self.llr > 0).astype(np.uint8)

    @cached_property
    def soft_bits(self) -> Floats:
        """From -1 for a sure 0, through 0 for no information, to +1 for a sure 1."""
        return np.tanh(self.llr / 2)

    def channel(self, theta: Floats) -> tuple[Floats, Floats]:
        """How each reading depends on sigma, the number of colluders who hold a 1. Decoders build on this.

        :param theta: The ``theta`` of an :class:`Attack`.
        :returns: P(reading i | output) and P(output | sigma), two matrices whose product [i, sigma] is
            P(reading i | sigma) up to a factor for each position. The outputs are 0 and 1; for averaged
            copies they are the blends, in which theta[sigma] is the share of the symbol 1.
        """
        one = (1 + self.soft_bits) / 2
        return np.stack([1 - one, one], axis=1), np.array([1 - theta, theta])

    def hardened(self) -> "Leak":
        """Make hard decisions.

        :returns: A leak of the likelier bits, taken as certain. Unread positions stay unread.
        """
        return Leak.from_bits(self.bits, self.unread)

    def flipped(self, rate: float, *, rng: np.random.Generator) -> Self:
        """Simulate errors of reading.

        :param rate: The probability that each reading is inverted.
        :param rng: The source of randomness.
        :returns: A new leak, as confident as this one.
        :raises ValueError: If ``rate`` is not a probability, or ``rng`` not a generator.
        """
        return self._holding(np.where(self._hits(rate, rng), -self.llr, self.llr), self.blend_noise)

    def erased(self, rate: float, *, rng: np.random.Generator) -> Self:
        """Simulate lost readings.

        :param rate: The probability that each reading is lost.
        :param rng: The source of randomness.
        :returns: A new leak, in which the lost positions are unread.
        :raises ValueError: If ``rate`` is not a probability, or ``rng`` not a generator.
        """
        return self._holding(np.where(self._hits(rate, rng), 0.0, self.llr), self.blend_noise)

    def noisy(self, deviation: float, *, rng: np.random.Generator) -> "Leak":
        """Simulate a noisy detector: send the bits as -1 and +1 through Gaussian noise.

        :param deviation: The deviation of the noise, from 1e-6 to 1e6.
        :param rng: The source of randomness.
        :returns: A new leak of soft readings, with their true confidences.
        :raises ValueError: If ``deviation`` is out of range, or ``rng`` not a generator.
        """
        deviation = as_number(deviation, "deviation", *_NOISE_RANGE)
        values = np.sign(self.llr) + deviation * as_generator(rng).standard_normal(self.length)
        return Leak._holding(np.where(self.unread, 0.0, 2 * values / deviation**2))

    @property
    def _kind(self) -> str:
        return "hard" if np.isinf(self.llr[~self.unread]).all() else "soft"

    @classmethod
    def _holding(cls, llr: Floats, blend_noise: float | None = None) -> Self:
        """A leak of values known to be ratios, whatever they look like: a slice may have one sign."""
        leak = object.__new__(cls)
        vars(leak).update(llr=as_floats(llr, "llr", infinite=cls is Leak), blend_noise=blend_noise)
        return leak

    def _hits(self, rate: float, rng: np.random.Generator) -> NDArray[np.bool_]:
        return as_generator(rng).random(self.length) < as_number(rate, "rate", 0, 1)


class AveragedLeak(Leak):
    """Readings of averaged copies: each lies near one of c + 1 levels from -1 to 1, not near one of two."""

    blend_noise: float
    _kind, shows_count = "averaged", True

    def __post_init__(self) -> None:
        as_number(self.blend_noise, "blend_noise", *_NOISE_RANGE)
        object.__setattr__(self, "llr", as_signed(self.llr, "llr"))

    @cached_property
    def soft_bits(self) -> Floats:
        return np.clip(self.llr * self.blend_noise**2 / 2, -1, 1)

    def channel(self, theta: Floats) -> tuple[Floats, Floats]:
        levels = 2 * theta - 1
        logs = np.outer(self.llr / 2, levels) - np.outer(~self.unread, levels**2 / (2 * self.blend_noise**2))
        peak = (self.llr * self.blend_noise) ** 2 / 8
        return np.exp(logs - peak[:, None]), np.eye(len(theta))


def computed_leak(llr: Floats, blend_noise: float | None = None) -> Leak:
    """A leak of ratios that the library worked out, which need no check that they are not something else."""
    return (Leak if blend_noise is None else AveragedLeak)._holding(llr, blend_noise)


def as_leak(leak: Leak | ArrayLike, length: int) -> Leak:
    """A leak, or an array of bits, of the code's length."""
    leak = leak if isinstance(leak, Leak) else Leak.from_bits(leak)
    if leak.length != length:
        raise ValueError(f"the leak has {leak.length} positions but the code has {length}")
    return leak


class RepeatedLeak(Leak):
    """Several readings of each position, each of a fresh choice by the colluders: ``ones`` and ``zeros``.

    Their share estimates theta[sigma]. Doubtful readings count for less than one. ``llr`` is the log of the
    smoothed odds of a 1, and a leak that is derived from this one, say by :meth:`flipped`, keeps only that.
    """

    ones: Floats
    zeros: Floats
    _kind, shows_count = "repeated", True

    @classmethod
    def of(cls, ones: Floats, zeros: Floats) -> "RepeatedLeak":
        leak = object.__new__(cls)
        llr = as_floats(np.log((ones + 0.5) / (zeros + 0.5)), "llr")
        vars(leak).update(llr=llr, blend_noise=None, ones=ones, zeros=zeros)
        return leak

    def __getitem__(self, positions: slice | Indices) -> "RepeatedLeak":
        return self.of(self.ones[positions], self.zeros[positions])

    @property
    def unread(self) -> NDArray[np.bool_]:
        return np.asarray(self.ones + self.zeros == 0)  # a tie says much: the colluders disagree

    def hardened(self) -> Leak:
        return Leak.from_bits(self.bits, self.llr == 0)

    def channel(self, theta: Floats) -> tuple[Floats, Floats]:
        theta, count = np.clip(theta, 1e-4, 1 - 1e-4), self.ones + self.zeros + 1e-300
        logs = np.outer(self.ones, np.log(theta)) + np.outer(self.zeros, np.log1p(-theta))
        peak = np.sum([seen * np.log(seen / count + 1e-300) for seen in (self.ones, self.zeros)], axis=0)
        return np.exp(logs - peak[:, None]), np.eye(len(theta))

    @classmethod
    def _holding(cls, llr: Floats, blend_noise: float | None = None) -> Any:
        return Leak._holding(llr)


def as_signed(values: ArrayLike, name: str, *, infinite: bool = False) -> Floats:
    """Readings that are positive for a 1, negative for a 0, and zero where unread.

    Bits or probabilities would pass for readings of nothing but ones, from which nobody is ever traced.
    """
    signed = as_floats(values, name, infinite=infinite)
    fewer, more = sorted([np.count_nonzero(signed < 0), np.count_nonzero(signed > 0)])
    one_sign = fewer == 0 and np.count_nonzero(np.isfinite(signed) & (signed != 0)) >= _TELLING
    # Several zeros and several ones, perhaps with -1 for a few unread positions.
    bits = _are_symbols(signed) and min(more, len(signed) - fewer - more) > 4 * fewer + 2
    if one_sign or bits:
        raise ValueError(
            f"{name} must be positive for a 1, negative for a 0 and zero where unread, but these look like "
            + ("bits" if bits else "unsigned values")
            + ": for bits use Leak.from_bits(bits, unread), "
            "for probabilities of a 1, Leak.from_llr(scipy.special.logit(probabilities)), "
            "and for any other scores, calibrate(scores, biases)"
        )
    return signed


def _are_symbols(values: Floats) -> bool:
    return bool(np.all((values == 0) | (np.abs(values) == 1)))
