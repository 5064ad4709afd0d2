"""Every measured figure of the README is rebuilt here from the stored results, and must be found there."""

import numpy as np
import pandas as pd
import pytest

from tardoslib.study import SOURCES
from tardoslib.study.league import lengths
from tardoslib.study.statistics import summarise
from tardoslib.study.store import Results

README = (SOURCES / "README.md").read_text(encoding="utf-8")
PROSE = " ".join(README.split())


def benchmark(name, task):
    rows = pd.read_csv(SOURCES / "notebooks" / "benchmarks" / f"{name}.csv")
    return rows[rows["task"].str.startswith(task)].eval("ratio = baseline_seconds / seconds")


@pytest.fixture(scope="module")
def catches():
    return Results.load("joint-catches").frame


def test_the_table_has_every_stored_row_and_no_other(catches):
    names = {"worst": "the 2009 paper's worst", "joint-worst": "the worst for a joint decoder"}
    means = catches.pivot_table("caught", ["attack", "c"], "decoder")
    expected = [
        f"| {names.get(attack, attack)} | {c} | {row['published']:.1f} | {row['joint']:.1f} |"
        for (attack, c), row in means.iterrows()
    ]
    table = README.partition("| Attack |")[2].partition("\n\n")[0]
    assert table.splitlines()[2:] == expected


def test_the_set_up_and_the_precision_of_the_table(catches):
    (n,), (m,), (level,), (bound,) = (
        catches[name].unique() for name in ("n", "m", "false_positive", "c_max")
    )
    cells = summarise(catches.query("decoder in ['published', 'joint']"), "caught", ["point", "decoder"])
    (leaks,), widest = cells["trials"].unique(), cells.eval("high - value").max()
    assert f"{n:,} users, {m:,} positions, up to {bound} colluders allowed for" in PROSE
    assert f"a false-accusation level of 1 in {1 / level:,.0f}" in PROSE
    assert f"{leaks:,} leaks a row, and 95% intervals of at most ±{widest:.2f}" in PROSE


def test_the_splices():
    rows = Results.load("splice-catches").frame.query("c == 16 and stretch == 128 and m == 2048")
    assert f"in that same set-up, `trace` catches {rows['caught'].mean():.1f}." in PROSE


def test_the_live_streams():
    rows = Results.load("watch-cuts").frame.query("trouble == 'none'")
    shares = rows.pivot_table("last", "point", "scheme").eval("watch / wald")
    assert f"in {shares.min():.0%} to {shares.max():.0%} of the positions" in PROSE


def test_the_designed_codes():
    rows = pd.concat(Results.load(name).frame for name in ("design-rivals", "design-lengths"))
    needed = np.ceil(lengths(rows, "each", 0.8).groupby(["decoder", "biases", "c"])["value"].max())
    *first, last = (
        f"{needed['joint', 'designed', c] / needed['iterative', 'arcsine', c]:.0%}" for c in (1, 2, 3, 5)
    )
    assert f"they need {', '.join(first)} and {last} of the length" in PROSE


def test_the_speed_of_scoring():
    ratios = benchmark("kernels", "top_scores").query("baseline == '2011 look-up, a = 8'")["ratio"]
    assert f"Scoring is {ratios.min():.0f} to {ratios.max():.0f} times as fast" in PROSE


def test_the_speed_of_em():
    rows = benchmark("em", "EM decode")
    zen, ratio = rows["hardware"].iloc[0].partition("znver")[2][0], float(f"{rows['ratio'].mean():.1g}")
    assert f"AMD Zen {zen}, EM decoding is about {ratio:.0f} times as fast" in PROSE


def test_the_largest_trace():
    (overall,) = benchmark("millions", "5 colluders, all leaks").to_dict("records")
    (explained,) = benchmark("millions", "5 colluders, ended early").to_dict("records")
    (other,) = benchmark("millions", "8 colluders")["seconds"]
    users, length = (int(part.replace(",", "")) for part in overall["size"].split(" × "))
    assert f"{users // 10**6} million users, a {users * length / 8e9:.0f} GB code" in PROSE
    assert f"{overall['seconds']:.0f} s of processor time on average" in PROSE
    assert (
        f"{explained['seconds']:.0f} s and {explained['peak_mb']:.0f} MiB if those caught explain the leak, "
        f"and about {other:.0f} s if not" in PROSE
    )


def test_the_billion():
    (run,) = benchmark("billion", "5 colluders").to_dict("records")
    assert f"A billion users took {run['seconds']:.0f} s and {run['peak_mb']:.0f} MiB" in PROSE


def test_the_benchmarks_name_their_processor():
    for rows in benchmark("kernels", "top_scores"), benchmark("millions", "5 colluders"):
        (hardware,) = rows["hardware"].unique()
        assert f"AMD Zen {hardware.partition('znver')[2][0]}" in PROSE
