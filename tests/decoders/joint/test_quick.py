"""The shortcuts for very large codes, forced on for small ones."""

from dataclasses import replace

import numpy as np
import pytest

import tardoslib as tl
from tardoslib.codes.block import pack
from tardoslib.decoders import Inquiry, joint
from tardoslib.decoders.joint import quick, strangers
from tardoslib.decoders.joint.search import CROWDED_LENGTH

KEY = bytes(range(32))
N, M, COALITION, STRANGER = 3000, 3001, [5, 700, 2999], 1234


def mixed(code, supplied=slice(0), flips=0.05):
    """The coalition interleaves by turns, and the stranger supplies some positions."""
    positions = np.arange(code.length)
    bits = code.codewords(COALITION)[positions % len(COALITION), positions]
    bits[supplied] = code.codewords([STRANGER])[0, supplied]
    return tl.Leak.from_bits(bits).flipped(flips, rng=np.random.default_rng(0))


def trace(code, leak):
    return joint.joint(Inquiry(code, leak, population=2**25), shortcuts=True)


def rounds_played(verdict):
    return [played.test for played in verdict.rounds]


def test_only_a_very_large_code_takes_shortcuts_by_default(monkeypatch):
    code = tl.Code.generate(N, M, KEY)
    assert "quick" not in rounds_played(tl.trace(code, mixed(code)))
    monkeypatch.setattr(quick, "LARGE_USERS", N)
    monkeypatch.setattr(quick, "LARGE_BITS", N * M - 1)
    assert rounds_played(tl.trace(code, mixed(code))) == ["quick"]


def test_an_explained_leak_costs_a_small_part_of_the_code(monkeypatch):
    code, read, cells = tl.Code.generate(30_000, M, KEY, max_bytes=0), tl.Code.read, []
    leak = mixed(code)

    def counted(self, users, groups):
        cells.append(len(users) * 16 * len(groups) * (self is code))
        return read(self, users, groups)

    monkeypatch.setattr(tl.Code, "read", counted)
    verdict = trace(code, leak)
    assert sorted(verdict.accused) == COALITION
    assert rounds_played(verdict) == ["quick"]
    assert 0 < sum(cells) < 0.2 * code.n_users * M


@pytest.mark.parametrize(
    "supplied", [slice(1000, 1200), slice(M - 200, M), slice(0, M, 5)], ids=["stretch", "end", "scattered"]
)
def test_a_slight_accomplice_is_not_lost_to_the_skip(supplied):
    code = tl.Code.generate(N, M, KEY, max_bytes=0)
    verdict = trace(code, mixed(code, supplied))
    assert sorted(verdict.accused) == sorted([*COALITION, STRANGER])
    assert sum(played.share for played in verdict.rounds) <= 1 + 1e-12


@pytest.mark.parametrize("supplied", [slice(0), slice(1000, 1200)])
def test_the_verdict_is_the_same_in_memory_or_not(supplied):
    streamed, packed = tl.Code.generate(N, M, KEY, max_bytes=0), tl.Code.generate(N, M, KEY).load()
    one, other = (trace(code, mixed(streamed, supplied)) for code in (streamed, packed))
    assert [(e.user, e.round, e.score) for e in one.evidence] == [
        (e.user, e.round, e.score) for e in other.evidence
    ]
    assert one.suspects(20) == other.suspects(20)


@pytest.mark.parametrize(
    ("m", "supplied"),
    [(M, slice(0)), (M, slice(1000, 1200)), (CROWDED_LENGTH, slice(0))],
    ids=["skipped", "not skipped", "searches shared"],
)
def test_a_users_weights_do_not_change_with_that_users_codeword(m, supplied):
    code, user = tl.Code.generate(N, m, KEY), COALITION[1]
    leak, bits = mixed(code, supplied), code.codewords(np.arange(N))

    def evidence(changed, codeword):
        edited = bits.copy()
        edited[changed] = codeword
        verdict = trace(tl.Code(code.biases, N, pack(edited)), leak)
        return next(item for item in verdict.evidence if item.user == user)

    original = evidence(user, bits[user])
    assert original.round == 1
    for codeword in leak.bits, np.where(np.arange(m) % 4, bits[user], bits[0]):
        again = evidence(user, codeword)
        assert np.array_equal(again.weights, original.weights)
        assert again.threshold == original.threshold
    assert not np.allclose(evidence(COALITION[0], bits[0]).weights, original.weights), "others' do count"


def as_opened(code, leak):
    """The inquiry from which the decoder makes its opening weights."""
    inquiry = Inquiry(code, leak, population=2**25)
    return replace(inquiry, max_colluders=joint.reach(inquiry))


def behind_at_first(code, leak, codeword):
    """The codeword, made to disagree with the leak where the sieve looks first, until it is dropped."""
    weights = quick.shortlist(as_opened(code, leak))[1].weights
    sinking = -(weights * [1 - code.biases, code.biases]).sum(axis=0)
    order = np.argsort(-np.add.reduceat(sinking, range(0, code.length, 16)))
    for i in (16 * order[:, None] + np.arange(16)).ravel():
        if not len(quick.sifted(tl.Code(code.biases, 1, pack(codeword[None])), weights, -np.inf, 0)[0]):
            break
        codeword = np.where(np.arange(code.length) == i, weights[:, i].argmin(), codeword).astype(np.uint8)
    return codeword


@pytest.mark.parametrize("m", [M, CROWDED_LENGTH], ids=["own searches", "searches shared"])
def test_a_colluder_who_was_sifted_out_takes_the_very_test_of_one_who_was_not(m, monkeypatch):
    code, (_, user, other) = tl.Code.generate(N, m, KEY), COALITION
    leak, bits = mixed(code), code.codewords(np.arange(N))

    def evidence(changes):
        edited = bits.copy()
        edited[list(changes)] = list(changes.values())
        changed = tl.Code(code.biases, N, pack(edited))
        listed, _ = quick.shortlist(as_opened(changed, leak), quick.sifted)
        verdict = trace(changed, leak)
        assert verdict.rounds[0].share == quick.QUICK_SHARE
        assert sum(played.share for played in verdict.rounds) <= 1 + 1e-12
        return listed, verdict, next(item for item in verdict.evidence if item.user == user)

    behind = {each: behind_at_first(code, leak, bits[each]) for each in (user, other)}
    listed, _, original = evidence({user: bits[user]})
    assert user in listed
    listed, verdict, late = evidence({user: behind[user]})
    assert user not in listed
    assert (sorted(verdict.accused), rounds_played(verdict)) == (COALITION, ["quick"])
    assert verdict.rounds[0].accused == verdict.accused
    assert np.array_equal(late.weights, original.weights)
    assert late.threshold == original.threshold

    # Whether a second one turns up depends on the first one's codeword, so it must not help the first.
    monkeypatch.setattr(quick, "hunt", lambda _inquiry, _accused, listed: np.union1d(listed, COALITION))
    listed, verdict, beside_another = evidence(behind)
    assert not np.isin([user, other], listed).any()
    assert sorted(verdict.rounds[0].accused) == COALITION
    assert np.array_equal(beside_another.weights, evidence({other: behind[other]})[2].weights)


@pytest.mark.parametrize(("attack", "size", "biases"), [("minority", 10, None), ("majority", 8, 0.5)])
def test_one_member_of_a_crowd_does_not_explain_its_leak(attack, size, biases):
    code = tl.Code.generate(N, 500, KEY, biases=biases)
    leak = tl.Attack.named(attack, size).forge(code.codewords(range(size)), rng=np.random.default_rng(0))
    assert strangers.hunt(Inquiry(code, leak), (0,), np.arange(1)) is None


def test_even_biases_explain_a_clean_leak_but_not_a_noisy_one():
    code = tl.Code.generate(N, M, KEY, biases=0.5)
    assert rounds_played(trace(code, mixed(code, flips=0))) == ["quick"]
    assert len(trace(code, mixed(code)).rounds) > 1


def test_the_thorough_tests_learn_nothing_from_the_quick_one():
    code = tl.Code.generate(N, M, KEY, max_bytes=0)
    inquiry, asked = Inquiry(code, mixed(code, slice(1000, 1200)), population=2**25), []
    quick.with_shortcuts(
        inquiry, joint.search_test, lambda given: asked.append(given) or joint.thorough(given)
    )
    assert asked[-1] == Inquiry(code, inquiry.leak, population=2**25, share=1 - quick.QUICK_SHARE)


def test_an_exact_copy_is_explained_at_once():
    code = tl.Code.generate(N, M, KEY, max_bytes=0)
    verdict = trace(code, code.codewords([77])[0])
    assert (verdict.accused, rounds_played(verdict)) == ((77,), ["quick"])


@pytest.mark.parametrize("read", [0, 3, M])
def test_a_leak_that_shows_nobody_gets_the_thorough_tests(read):
    leak = tl.Leak.from_bits(np.random.default_rng(0).integers(0, 2, M), np.arange(M) >= read)
    verdict = trace(tl.Code.generate(N, M, KEY, max_bytes=0), leak)
    assert verdict.accused == ()
    assert len(verdict.rounds) > 1
