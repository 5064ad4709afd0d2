"""The joint test: try each candidate against everything that the others reveal.

A search among the best-scoring users finds candidates. For each, the search runs again from the start,
without that candidate, and yields the weights of the candidate's only test. A user is on the shortlist by
passing a score, not by rank, so the others on it do not depend on that user either. The weights are thus free
of the tested codeword, and the computed tail bounds the test. Testing fewer users only lowers the risk.

On a long code, fixed groups of users share a search that leaves out the whole group. Each candidate's own
search then only carries on from there.

The book's chapter on this decoder follows the same steps, and reads its constants from these files.
"""

from collections.abc import Iterable
from itertools import chain, islice

import numpy as np

from ...arrays import Floats, Indices
from ...attacks import Attack
from ...estimation import estimate_attack
from ...likelihood import informed_weights
from ...machine import in_threads
from ...tails import innocent_threshold
from ..inquiry import Inquiry
from ..iterative import Scan, scan_code
from ..verdict import SUSPECTS, Evidence, Round, Verdict
from .search import CROWDED_LENGTH, Opening, Outcome, run_search

SHORTLIST_USERS = 8192  # innocents expected on the shortlist, which every sweep of every search rescores
SHORTLIST_BITS = 2**30  # fewer, if their codewords would fill more than 128 MiB
LENIENCY = 1e3  # a candidate's level over an accusation's, since the real test may be the sharper one
GROUPS = 8  # few enough to save searches, yet a search without one of them still finds most colluders
INNOCENT_CANDIDATES = 3  # expected at most under each rule, since every candidate costs a search


def leave_one_out(
    inquiry: Inquiry, users: Indices, opening: Opening, accused: tuple[int, ...] = ()
) -> Verdict:
    """One round among the shortlisted ``users``. Those already ``accused`` are not tested."""
    overall = run_search(inquiry, opening)
    tested = candidates(inquiry, opening, overall)
    tested = tested[~np.isin(users[tested], accused)]
    groups = GROUPS if inquiry.code.length >= CROWDED_LENGTH else len(users)

    def test(group: int) -> list[Evidence]:
        fellows = np.arange(group, len(users), groups)
        earlier = run_search(inquiry, opening, fellows) if len(fellows) > 1 else None
        evidence = []
        for candidate in tested[tested % groups == group]:
            weights = run_search(inquiry, opening, candidate, earlier).weights()
            evidence += put_to_the_test(inquiry, users[[candidate]], weights)
        return evidence

    label = "Testing candidates" if inquiry.code.progress else ""
    tests = in_threads(test, list(dict.fromkeys((tested % groups).tolist())), label)
    proved, beliefs = list(islice(chain.from_iterable(tests), inquiry.enough)), overall.beliefs
    ranked = np.append(beliefs.known.users, beliefs.suspects[np.argsort(-beliefs.scores, kind="stable")])
    suspects = users[ranked[~np.isin(users[ranked], accused)]].tolist()
    return one_round(inquiry, proved, Attack(overall.models.current.theta), suspects)


def put_to_the_test(inquiry: Inquiry, users: Indices, weights: Floats) -> list[Evidence]:
    """Whatever is proved against ``users`` by ``weights`` that were made without their codewords."""
    threshold = innocent_threshold(weights, inquiry.code.biases, inquiry.level(1))
    scores = [np.choose(codeword, weights).sum() for codeword in inquiry.code.codewords(users)]
    return [
        Evidence.of(inquiry, user, score, threshold, weights, 1, 1)
        for user, score in zip(users, scores, strict=True)
        if score >= threshold
    ]


def one_round(
    inquiry: Inquiry, proved: Iterable[Evidence], attack: Attack | None, suspects: Iterable[int]
) -> Verdict:
    """The verdict of a single test, best score first."""
    evidence = tuple(sorted(proved, key=lambda item: (-item.score, item.user))[: inquiry.enough])
    played = Round(inquiry.share, attack, tuple(item.user for item in evidence))
    runners_up = tuple(user for user in suspects if user not in played.accused)[:SUSPECTS]
    return Verdict("joint", inquiry.false_positive, evidence, (played,), runners_up)


def shortlist(inquiry: Inquiry, scan: Scan = scan_code) -> tuple[Indices, Opening]:
    """The one pass over the whole code: the users who score well under weights from the leak alone."""
    code = inquiry.code
    attack = inquiry.attack or estimate_attack(inquiry.leak, code.biases, size=inquiry.size)
    weights = informed_weights(inquiry.leak, attack, code.biases)
    kept = min(SHORTLIST_USERS, SHORTLIST_BITS / code.length) / inquiry.population
    floor = innocent_threshold(weights, code.biases, kept) if kept < 0.5 else -np.inf  # as cheap to keep all
    users, scores = scan(code, weights, floor, 0)
    order = np.argsort(users)
    return users[order], Opening(code.subset(users[order]), attack, weights, scores[order])


def candidates(inquiry: Inquiry, opening: Opening, overall: Outcome) -> Indices:
    """Whom to test, best opening score first: those who stand out in the opening or in the first search."""
    level = min(LENIENCY * inquiry.level(1), INNOCENT_CANDIDATES / inquiry.population, 1.0)
    alone = np.flatnonzero(opening.scores >= innocent_threshold(opening.weights, inquiry.code.biases, level))
    together = overall.beliefs.suspects[overall.beliefs.scores > -np.log(level)]  # by Markov's inequality
    either = np.unique(np.concatenate([alone, together, overall.beliefs.known.users]))
    return either[np.argsort(-opening.scores[either], kind="stable")]
