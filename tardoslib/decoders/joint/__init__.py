"""The default decoder: a few tests, each with a share of the budget that is fixed beforehand.

A user is accused if any test says so. Each test keeps the promise at its own share, and the shares add up to
at most 1. Skipping a test, for whatever reason, only lowers the risk.
"""

from collections.abc import Callable
from dataclasses import replace

from ...arrays import Indices
from ..inquiry import Inquiry
from ..iterative import scan_code
from ..splices import spliced
from ..splices.screen import Matches, matcher
from ..splices.timeline import with_timeline
from ..symmetric import symmetric
from ..verdict import Verdict, unite
from .guessing import GUESSING_LENGTH, leave_groups_out
from .models import reach
from .plain import by_agreement, by_rounds, needs_whole_budget
from .quick import is_large, scan_beside, with_shortcuts
from .search import CROWDED_LENGTH, Opening
from .trial import leave_one_out, shortlist

SEARCH_SHARE = 0.8
SPLICE_SHARE = 0.1
PLAIN_SHARE = 0.05  # for each of the two


def joint(inquiry: Inquiry, *, shortcuts: bool | None = None) -> Verdict:
    """Every test. By default it takes ``shortcuts`` on a very large code."""
    if needs_whole_budget(inquiry, PLAIN_SHARE):
        return unite("joint", inquiry, [symmetric(inquiry)])
    # Averages and repeats show their size, and are dear to fit at every size.
    if not inquiry.leak.shows_count:
        inquiry = replace(inquiry, max_colluders=reach(inquiry))
    if shortcuts is None:
        shortcuts = is_large(inquiry.code)
    verdict = with_shortcuts(inquiry, search_test, thorough) if shortcuts else thorough(inquiry)
    return with_timeline(inquiry, verdict)


def search_test(inquiry: Inquiry, users: Indices, opening: Opening, accused: tuple[int, ...] = ()) -> Verdict:
    """The main test of the shortlisted ``users``, in the form that suits the code's length."""
    test = leave_groups_out if inquiry.code.length >= GUESSING_LENGTH else leave_one_out
    return test(inquiry, users, opening, accused)


def thorough(inquiry: Inquiry) -> Verdict:
    """The leave-one-out test, and the tests for leaks that its model does not describe."""
    matches: list[Matches] = []
    # One derivation serves every test.
    scan = scan_code if inquiry.code.resident else scan_beside(matcher(inquiry), matches)
    users, opening = shortlist(inquiry, scan)

    def on(share: float) -> Inquiry:
        return replace(inquiry, share=inquiry.share * share)

    def search(accused: tuple[int, ...]) -> Verdict:
        return search_test(on(SEARCH_SHARE), users, opening, accused)

    def rounds(_accused: tuple[int, ...]) -> Verdict:
        return by_rounds(on(PLAIN_SHARE), users, opening.pool)

    # On a long code the rounds go first, since whoever they accuse needs no search.
    tests: list[Callable[[tuple[int, ...]], Verdict]]
    tests = [rounds, search] if inquiry.code.length >= CROWDED_LENGTH else [search, rounds]
    tests += [
        lambda _accused: by_agreement(on(PLAIN_SHARE), users, opening.pool),
        lambda accused: spliced(on(SPLICE_SHARE), accused, matches or None),
    ]
    verdict = unite("joint", inquiry, [])
    for test in tests:
        if len(verdict.accused) < inquiry.enough:
            verdict = unite("joint", inquiry, [verdict, test(verdict.accused)])
    return verdict
