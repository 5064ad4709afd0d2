"""Positions that tell alike about theta are pooled, so that a fit costs no more on a longer code."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..leaks import Leak
from ..likelihood import Counts
from .newton import Rows

_BIAS_BINS = 128  # a bin is a quarter as wide as the finest detail that theta can imprint on a leak at c = 80
_SURE_LLR = 7  # readings are pooled by their rounded ratio; beyond this, under 1 in 1,000 is wrong


class Pools(NamedTuple):
    """One entry for all positions with the same side information and nearly the same bias and reading."""

    seen: Indices
    bias: Floats
    one: Floats  # the mean belief that a 1 was read
    amount: Floats

    @classmethod
    def of(cls, leak: Leak, biases: Floats, seen: Indices) -> "Pools":
        one = (1 + leak.soft_bits) / 2
        bins = (np.arcsin(np.sqrt(biases)) * (2 * _BIAS_BINS / np.pi)).astype(np.int64)
        doubts = np.rint(np.clip(leak.llr, -_SURE_LLR, _SURE_LLR)).astype(np.int64) + _SURE_LLR
        groups = (seen * (_BIAS_BINS + 1) + bins) * (2 * _SURE_LLR + 1) + doubts
        used = np.flatnonzero(members := np.bincount(groups))
        amount = members[used].astype(np.float64)
        mean_seen, mean_bias, mean_one = (np.bincount(groups, x)[used] / amount for x in (seen, biases, one))
        return cls(mean_seen.astype(np.int64), mean_bias, mean_one, amount)

    def rows(self, unknown: int) -> Rows:
        """What to maximise, if there are so many ``unknown`` colluders."""
        return Rows(*Counts.of(self.bias, unknown, self.seen), self.one, self.amount)
