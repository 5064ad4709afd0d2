"""The joint test on a very long code, where passing messages between a crowd's seats would take hours.

The search is the iterative decoder at a loose level, which also estimates the size and takes back its worst
guesses. The few wrong ones that remain barely matter in a crowd. A search leaves out a whole group. Its last
weights then pick guesses within the group, and each part of the group is tested beside all other guesses.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Indices
from ...attacks import Attack
from ...codes import Code
from ...estimation import Fit, fitter
from ...likelihood import ones_seen, weights_beside
from ...limits import COLLUDERS_LIMIT
from ...machine import in_threads
from ...tails import innocent_threshold
from ..inquiry import Inquiry
from ..verdict import Evidence, Verdict
from .models import DECISIVE
from .search import Opening
from .trial import GROUPS, one_round, put_to_the_test

GUESSING_LENGTH = 2**15  # from here on, message passing would keep a borderline crowd waiting for minutes
WRONG_GUESSES = 2.5  # innocents whom a round is expected to take in
LOOSEST_LEVEL = 0.01  # for one user, where there are few
GUESSING_ROUNDS = 12  # later rounds only trade a few borderline guesses
SETTLED = 2  # a round that changes no more guesses than this is the last
PARTS = 4 * GROUPS  # those in one part of a group share their weights, which fill 16 bytes a position
EMPTY_SEATS = (1, 2, 4, 7, 12, 20, 32, 50, 80, 128, COLLUDERS_LIMIT)  # tried in turn, beside the guesses


class _Guess(NamedTuple):
    """Users of the pool who are taken for colluders, and what follows from that."""

    members: Indices
    seen: Indices
    theta: Floats
    weights: Floats  # for one more


def leave_groups_out(
    inquiry: Inquiry, users: Indices, opening: Opening, accused: tuple[int, ...] = ()
) -> Verdict:
    """One round among the shortlisted ``users``. Those already ``accused`` are not tested."""
    pool, groups = opening.pool, np.arange(len(users)) % GROUPS
    overall = _search(inquiry, opening, np.ones(len(users), bool))
    candidates = overall.members[~np.isin(users[overall.members], accused)]

    def test(group: int) -> list[Evidence]:
        guess = _search(inquiry, opening, groups != group)
        fellows = _newcomers(pool, guess, groups == group, _bar(inquiry, guess))
        evidence = []
        for part in np.unique(candidates[groups[candidates] == group] % PARTS):
            weights = _joined(inquiry, pool, guess, fellows[fellows % PARTS != part], refit=False).weights
            evidence += put_to_the_test(inquiry, users[candidates[candidates % PARTS == part]], weights)
        return evidence

    label = "Testing candidates" if inquiry.code.progress else ""
    tests = in_threads(test, np.unique(groups[candidates]).tolist(), label)
    proved = [item for found in tests for item in found]
    ranked = candidates[np.argsort(-opening.scores[candidates], kind="stable")]
    return one_round(inquiry, proved, Attack(overall.theta), users[ranked].tolist())


def _search(inquiry: Inquiry, opening: Opening, present: NDArray[np.bool_]) -> _Guess:
    nobody = np.empty(0, np.int64), np.zeros(inquiry.code.length, np.int64)
    pool, guess = opening.pool, _Guess(*nobody, opening.attack.theta, opening.weights)
    for _ in range(GUESSING_ROUNDS):
        bar = _bar(inquiry, guess)
        new, wrong = _newcomers(pool, guess, present, bar), _doubtful(inquiry, pool, guess, bar)
        if changes := len(new) + len(wrong):
            kept, seen = np.setdiff1d(guess.members, wrong), guess.seen - ones_seen(pool.codewords(wrong))
            guess = _joined(inquiry, pool, guess._replace(members=kept, seen=seen), new, refit=True)
        if changes <= SETTLED:
            break
    return guess


def _bar(inquiry: Inquiry, guess: _Guess) -> float:
    """The score that makes a user a guess."""
    level = min(WRONG_GUESSES / inquiry.population, LOOSEST_LEVEL)
    return innocent_threshold(guess.weights, inquiry.code.biases, level)


def _newcomers(pool: Code, guess: _Guess, present: NDArray[np.bool_], bar: float) -> Indices:
    """The next guesses among those ``present``, best first."""
    found, _ = pool.scores_above(guess.weights, bar)
    return found[present[found] & ~np.isin(found, guess.members)]


def _doubtful(inquiry: Inquiry, pool: Code, guess: _Guess, bar: float) -> Indices:
    """The members who no longer reach the ``bar``, beside the others."""
    if not (count := len(guess.members)):
        return guess.members
    empty = len(guess.theta) - 1 - count
    # Beside a member who holds x, the others hold x fewer ones. Where no member holds x, any count will do.
    others = [np.clip(guess.seen - x, 0, count - 1) for x in (0, 1)]
    weights = [weights_beside(inquiry.leak, guess.theta, pool.biases, others[x], empty)[x] for x in (0, 1)]
    return guess.members[pool.subset(guess.members).scores(weights) < bar]


def _joined(inquiry: Inquiry, pool: Code, guess: _Guess, new: Indices, *, refit: bool) -> _Guess:
    """With as many of the ``new`` members as leave a seat empty. If they fill the coalition, it grows."""
    new = new[: (inquiry.attack.size if inquiry.attack else COLLUDERS_LIMIT) - 1 - len(guess.members)]
    members, seen = np.append(guess.members, new), guess.seen + ones_seen(pool.codewords(new))
    theta = guess.theta
    if not inquiry.attack and (refit or len(members) >= len(theta) - 1):
        theta = _best_fit(inquiry, seen, len(members)).theta
    weights = weights_beside(inquiry.leak, theta, pool.biases, seen, len(theta) - 2 - len(members))
    return _Guess(members, seen, theta, weights)


def _best_fit(inquiry: Inquiry, seen: Indices, n_known: int) -> Fit:
    """Add empty seats until the evidence has clearly passed its peak."""
    fit_at, fits = fitter(inquiry.leak, inquiry.code.biases, seen, n_known), []
    for size in sorted({min(n_known + empty, COLLUDERS_LIMIT) for empty in EMPTY_SEATS}):
        fits.append(fit_at(size))
        best = max(fits, key=lambda found: found.evidence)
        if fits[-1].evidence < best.evidence - DECISIVE:
            break
    return best
