"""The joint decoder: the independence that its proof needs, and the power that it is for."""

import numpy as np
import pytest

import tardoslib as tl
from tardoslib.codes.block import pack
from tardoslib.collusion import collude
from tardoslib.decoders import Inquiry, joint
from tardoslib.decoders.joint.search import run_search

KEY = bytes(range(32))


def collusion(n, m, name, c, seed=0):
    code = tl.Code.generate(n, m, KEY)
    return code, *collude(np.random.default_rng(seed), code, name, c)[:2]


def with_codeword(code, user, codeword):
    bits = code.codewords(np.arange(code.n_users))
    bits[user] = codeword
    return tl.Code(code.biases, code.n_users, pack(bits))


def weights_testing(user, code, leak):
    inquiry = Inquiry(code, leak, share=joint.SEARCH_SHARE)
    users, opening = joint.shortlist(inquiry)
    return run_search(inquiry, opening, absent=users.tolist().index(user)).weights()


@pytest.mark.parametrize(("n", "name"), [(300, "interleaving"), (20_000, "worst")])
def test_a_users_weights_do_not_change_with_that_users_codeword(n, name):
    code, (user, accomplice, *_), leak = collusion(n, 900, name, 5)
    weights = weights_testing(user, code, leak)
    for codeword in leak.bits, code.codewords([accomplice])[0]:
        assert np.array_equal(weights, weights_testing(user, with_codeword(code, user, codeword), leak))
    changed = with_codeword(code, accomplice, code.codewords([user])[0])
    assert not np.allclose(weights, weights_testing(user, changed, leak)), "but others' codewords do count"


def test_the_evidence_holds_those_weights():
    code, coalition, leak = collusion(2000, 900, "majority", 4)
    evidence = tl.trace(code, leak).evidence
    assert {item.user for item in evidence} == set(coalition)
    for item in evidence:
        assert np.array_equal(item.weights, weights_testing(item.user, code, leak))


def test_it_solves_a_coalition_that_the_iterative_decoder_barely_sees():
    caught, sizes = {"iterative": 0, "joint": 0}, []
    for seed in range(4):
        code, coalition, leak = collusion(20_000, 1800, "worst", 8, seed)
        for decoder in caught:
            verdict = tl.trace(code, leak, decoder=decoder)
            assert set(verdict.accused) <= set(coalition)
            caught[decoder] += len(verdict.accused)
        sizes.append(verdict.attack.size)
    assert caught["joint"] >= max(24, 2 * caught["iterative"])
    assert np.median(sizes) == 8


@pytest.mark.parametrize("max_colluders", [2, 60])
def test_it_finds_the_size_and_strategy_whatever_max_colluders_is(max_colluders):
    code, coalition, leak = collusion(1000, 2000, "majority", 5)
    verdict = tl.trace(code, leak, max_colluders=max_colluders)
    assert set(verdict.accused) == set(coalition)
    assert verdict.attack.theta == pytest.approx([0, 0, 0, 1, 1, 1], abs=0.05)


def test_colluders_against_whom_too_little_is_proved_are_only_suspects():
    code, coalition, leak = collusion(1000, 800, "interleaving", 4)
    verdict = tl.trace(code, leak, false_positive=1e-60)
    assert verdict.accused == ()
    assert set(verdict.suspects(4)) == set(coalition)


@pytest.mark.parametrize("max_bytes", [0, 2**30])
def test_an_empty_shortlist_accuses_nobody(max_bytes):
    code = tl.Code.generate(20_000, 64, KEY, max_bytes=max_bytes)
    assert tl.trace(code, tl.Leak.from_llr(np.zeros(64))).accused == ()


@pytest.mark.parametrize(
    ("n", "m", "bias"), [(40, 120, None), (10, 64, None), (10, 24, 0.5), (1000, 24, 0.5)]
)
def test_it_finds_every_exact_copy_that_the_symmetric_score_finds_on_a_small_share(n, m, bias):
    for seed in range(17, 37):
        code = tl.Code.generate(n, m, seed.to_bytes(32, "big"), biases=bias)
        copy = code.codewords([7])[0]
        if tl.trace(code, copy, decoder="symmetric", false_positive=5e-6).accused or bias:
            assert tl.trace(code, copy).accused == (7,)


def test_it_grows_past_max_colluders_as_far_as_the_length_allows():
    code, coalition, leak = collusion(300, 6000, "majority", 27)
    verdict = tl.trace(code, leak)
    assert set(verdict.accused) == set(coalition)


@pytest.mark.parametrize(
    ("m", "name", "c"), [(4096, "worst", 15), (4096, "majority", 5), (2**15, "majority", 9)]
)
def test_shared_searches_do_not_depend_on_the_tested_codeword(m, name, c):
    code, coalition, leak = collusion(100, m, name, c)

    def weights(code):
        inquiry = Inquiry(code, leak, max_colluders=20)
        users, opening = joint.shortlist(inquiry)
        if m >= joint.GUESSING_LENGTH:
            return {e.user: e.weights for e in joint.leave_groups_out(inquiry, users, opening).evidence}
        return {e.user: e.weights for e in joint.leave_one_out(inquiry, users, opening).evidence}

    before, user = weights(code), coalition[0]
    codeword = code.codewords([user])[0]
    codeword[:200] = leak.bits[:200]
    after = weights(with_codeword(code, user, codeword))
    assert np.array_equal(before[user], after[user])
    assert any(not np.array_equal(before[other], after[other]) for other in before.keys() & after.keys())


@pytest.mark.parametrize(("name", "c"), [("minority", 30), ("interleaving", 6)])
def test_guessing_finds_the_size_from_too_few_seats_or_too_many(name, c):
    code, coalition, leak = collusion(300, 4096, name, c)
    inquiry = Inquiry(code, leak, max_colluders=20)
    verdict = joint.leave_groups_out(inquiry, *joint.shortlist(inquiry))
    assert set(verdict.accused) == set(coalition)
    assert c < verdict.attack.size <= c + 10  # wrong guesses take seats too


@pytest.mark.parametrize("told", [False, True])
def test_a_crowd_on_a_very_long_code_is_caught_beyond_what_the_rounds_catch(told):
    code, coalition, leak = collusion(200, 2**15, "majority", 70)
    verdict = tl.trace(
        code, leak, attack=tl.Attack.named("majority", 70) if told else None, false_positive=1e-9
    )
    assert set(verdict.accused) <= set(coalition)
    assert len(verdict.accused) > sum(len(r.accused) for r in verdict.rounds if r.test == "iterative")
