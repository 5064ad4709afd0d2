"""The cache of compiled kernels, on a package of three small modules."""

import gc
import importlib
import sys

import numba
import numpy as np
import pytest

from tardoslib.machine import kernel, subroutine

FILES = {
    "__init__": "",
    "constants": "STEP = 1",
    "inner": "from tardoslib.machine import kernel\n@kernel\ndef double(x): return 2 * x",
    "outer": "from tardoslib.machine import kernel\nfrom . import constants\nfrom .inner import double\n"
    "@kernel\ndef answer(x): return double(x) + constants.STEP",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import the package anew, with some edits; gives the answer and whether it came from the cache."""
    (tmp_path / "sums").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def run(**edits):
        for name, text in (FILES | edits).items():
            (tmp_path / "sums" / f"{name}.py").write_text(text)
        importlib.invalidate_caches()
        answer = importlib.import_module("sums.outer").answer
        outcome = answer(10), bool(answer.stats.cache_hits)
        for name in ("sums", "sums.constants", "sums.inner", "sums.outer"):
            del sys.modules[name]
        return outcome

    assert run() == (21, False)
    return run


def test_an_edit_to_another_file_reaches_the_kernels_that_use_it(run):
    assert run(inner=FILES["inner"].replace("2 *", "3 *")) == (31, False)
    assert run() == (21, False)
    assert run(constants="STEP = 5") == (25, False)


def test_an_edit_beside_a_kernel_costs_no_compilation(run):
    assert run(outer=f'"""Words."""\n\nOTHER = 2\n{FILES["outer"]}\ndef wrapper(): pass') == (21, True)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-99], lambda b: b[:999] + bytes(99) + b[1098:]]
)
def test_a_damaged_cache_mends_itself(run, tmp_path, damage):
    for path in tmp_path.glob("sums/__pycache__/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(21, False), (21, True)]


def test_kernels_compiled_under_other_settings_are_kept_apart(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(numba.config, "BOUNDSCHECK", 1)
        assert run() == (21, False)
    assert run() == (21, True)


def test_running_uncompiled_is_refused(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(ValueError, match="unset NUMBA_DISABLE_JIT"):
        kernel(lambda: 1)


def test_a_subroutine_works_within_a_kernel_and_other_users_of_numba_are_unaffected():
    @subroutine
    def ramp(n):
        values = np.empty(n, np.int8)
        for i in range(n):
            values[i] = max(i, 2)
        return values

    assert kernel(lambda n: ramp(n))(4).tolist() == ramp(4).tolist() == [2, 2, 2, 3]
    assert gc.isenabled()
    assert numba.types.Function.get_call_type.__module__.startswith("numba.")
    theirs = numba.njit(lambda n: np.empty(n, np.int8).size)
    assert numba.njit(lambda n: theirs(n) + 1)(4) == theirs(5) == 5
