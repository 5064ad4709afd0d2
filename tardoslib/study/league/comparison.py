"""`compare`: check what the reader asks for, declare it as an experiment, and hand that to the runner."""

import hashlib
import inspect
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tardoslib import limits
from tardoslib.arrays import as_count
from tardoslib.attacks import ATTACKS, NAMED_ATTACKS, Attack
from tardoslib.codes import Code
from tardoslib.decoders import Inquiry
from tardoslib.study import BUILD
from tardoslib.study.experiment import SEED, TRIALS_LIMIT, Experiment, Row
from tardoslib.study.league.bench import ARCSINE, COLUMNS, NAMED, Bench, Function, asks, decoder_asks
from tardoslib.study.runner import Runner

T = TypeVar("T")
Entry = str | Attack | Function
Entries = Mapping[str, Entry] | Iterable[Entry] | Entry


def compare(
    decoders: Entries,
    attacks: Entries = ATTACKS,
    *,
    n: int | Iterable[int],
    m: int | Iterable[int],
    c: int | Iterable[int],
    biases: Entries = ARCSINE,
    trials: int = 100,
    false_positive: float | Iterable[float] = limits.FALSE_POSITIVE,
    max_colluders: int | None = None,
    seed: int = SEED,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path = BUILD,
    fresh: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Play every decoder against every attack, under every bias law, at every n, m and c.

    Each trial draws a code, a coalition and a leak of its own length, and all the decoders get that leak. It
    depends on the seed, n, m, c, the attack, the law and their names, and on nothing else: rows from separate
    calls can be concatenated. Decoders, attacks and laws are each given as a dictionary from your names to
    them, or as a list. Functions may be defined anywhere, a notebook included.

    Finished trials are kept, and repeating a call resumes it, unless any of its code has changed. A change in
    a file that your function reads is not noticed: pass ``fresh=True`` then.

    :param decoders: Functions ``f(inquiry)`` that return a :class:`~tardoslib.Verdict` or the numbers of the
        accused users; or the names ``symmetric``, ``oosterwijk``, ``laarhoven``, ``wald``, ``em``,
        ``single``, ``published``, ``iterative``, ``joint``, ``gibbs``, ``informed``, ``gibbs-informed`` and
        ``genie``.
        A function with a parameter ``rng`` gets a generator. One that requires ``attack`` or ``coalition``
        is told the true one. Like the last three names, it sits out the attacks that are functions, if it
        requires ``attack``.
    :param attacks: Names of :meth:`Attack.named <tardoslib.Attack.named>`,
        :class:`~tardoslib.Attack` objects, or functions
        ``g(codewords, rng)`` that return a leak or bits. ``g(codewords, rng, biases)`` sees the biases too.
    :param n: The number of users, or several.
    :param m: The code's length, or several.
    :param c: The number of colluders, or several.
    :param biases: ``"arcsine"``, or functions ``law(m, rng)`` that return m biases. ``law(m, rng, c)`` may
        suit them to the coalition's size.
    :param trials: Leaks for each set-up.
    :param false_positive: The level that the decoders are given. With several, each leak is decoded at each,
        which traces out an ROC.
    :param max_colluders: The largest coalition that the decoders allow for: 12, or the largest c if more.
    :param seed: The root of all the random draws.
    :param workers: The number of local processes; by default one a core.
    :param scheduler: The address of a Dask scheduler, to use in their place.
    :param out: The folder under which finished trials are kept.
    :param fresh: Whether to play even the trials that were kept.
    :param progress: Whether to show a bar with the time left.
    :returns: One row for each leak, decoder and level. The columns ``n``, ``m``, ``c``, ``attack``,
        ``biases``, ``c_max`` and ``false_positive`` give the set-up, and ``trial`` numbers its leaks. Of the
        users whom the ``decoder`` accused, ``caught`` were colluders and ``innocents`` were not.
    :raises ValueError: If an argument is unknown or out of range, or a function returns the wrong thing.

    >>> from tardoslib.study import compare
    >>> attacks = {"first copy": lambda codewords, rng: codewords[0], "vote": "majority"}
    >>> rows = compare(["joint"], attacks, n=100, m=600, c=3, trials=5)
    >>> rows.groupby("attack")["caught"].mean().to_dict()
    {'first copy': 1.0, 'vote': 3.0}
    """
    users = _axis(n, "n", lambda value: as_count(value, "n", 1, limits.USERS_LIMIT))
    lengths = _axis(m, "m", lambda value: as_count(value, "m", 1, limits.LENGTH_LIMIT))
    sizes = _axis(c, "c", lambda value: as_count(value, "c", 1, min(*users, limits.COLLUDERS_LIMIT)))
    as_count(max(users) * max(lengths), "n times m", 1, limits.CODE_BITS_LIMIT)
    c_max = max(limits.MAX_COLLUDERS, *sizes) if max_colluders is None else max_colluders
    bench = Bench(
        {name: _decoder(name, entry) for name, entry in _by_name(decoders, "decoder", NAMED).items()},
        _axis(false_positive, "false_positive", _level),
        as_count(c_max, "max_colluders", 1, limits.COLLUDERS_LIMIT),
        {
            name: _attack(name, entry, sizes)
            for name, entry in _by_name(attacks, "attack", NAMED_ATTACKS).items()
        },
        {name: _law(name, entry) for name, entry in _by_name(biases, "bias law", [ARCSINE]).items()},
    )
    for name, attack in bench.attacks.items():
        if callable(attack) and all("attack" in decoder_asks(f) for f in bench.decoders.values()):
            raise ValueError(
                f"Every decoder must be told the attack, but {name!r} is a function, not an Attack."
            )

    def league(rng: np.random.Generator, **setup: Any) -> Iterator[Row]:  # the name selects the book's leaks
        return bench.play(rng, **setup)

    grid = {"n": users, "m": lengths, "c": sizes, "attack": [*bench.attacks], "biases": [*bench.laws]}
    trials = as_count(trials, "trials", 1, TRIALS_LIMIT)
    experiment = Experiment(trial=league, grid=grid, trials=trials, quick={}, columns=COLUMNS)
    # A journal holds one answer a trial, so calls with other entries must not share it.
    entries = repr([[*bench.decoders], [*bench.attacks], [*bench.laws], bench.levels, bench.c_max])
    folder = Path(out, "comparisons", hashlib.sha256(entries.encode()).hexdigest()[:12])
    workers = None if workers is None else as_count(workers, "workers", 1, 1024)
    runner = Runner(folder, workers=workers, scheduler=scheduler, fresh=fresh, progress=progress)
    text = runner.run(experiment.plan("paper", seed=as_count(seed, "seed", 0, 2**128))).csv
    names = dict.fromkeys(["decoder", "attack", "biases"], str)  # even if they look like numbers
    return pd.read_csv(io.StringIO(text), dtype=names, keep_default_na=False, na_values=[""])


def _axis(values: Any, name: str, check: Callable[[Any], T]) -> list[T]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not listed:
        raise ValueError(f"{name} must have at least one value")
    return list(dict.fromkeys(map(check, listed)))


def _level(value: float) -> float:
    return Inquiry(Code.generate(1, 1), [0], value).false_positive  # type: ignore[arg-type]


def _by_name(entries: Any, kind: str, known: Collection[str]) -> dict[str, Any]:
    if isinstance(entries, Mapping):
        pairs = list(entries.items())
    else:
        listed = entries if isinstance(entries, Iterable) and not isinstance(entries, str) else [entries]
        pairs = [
            (one if isinstance(one, str) else getattr(one, "__name__", repr(one)), one) for one in listed
        ]
    if not 0 < len(dict(pairs)) == len(pairs):
        raise ValueError(
            f"Give at least one {kind}, each with a name of its own, as in {{'mine': function}}."
        )
    for name, entry in pairs:
        if not isinstance(name, str) or not name.strip() or not name.isprintable():
            raise ValueError(f"Each {kind} needs a line of text for its name, not {name!r}.")
        if isinstance(entry, str) and entry not in known:
            raise ValueError(
                f"There is no {kind} {entry!r}: choose from {', '.join(known)}, or give a function."
            )
    return dict(pairs)


def _decoder(name: str, entry: Any) -> Function:
    if isinstance(entry, str):
        return NAMED[entry]
    return _function(f"The decoder {name!r}", entry, "f(inquiry)", 1, decoder_asks)


def _attack(name: str, entry: Any, sizes: list[int]) -> Entry:
    if isinstance(entry, Attack) and sizes != [entry.size]:
        raise ValueError(f"The attack {name!r} is for {entry.size} colluders, so c must be {entry.size}.")
    if isinstance(entry, str | Attack):
        return entry
    form = "g(codewords, rng) or g(codewords, rng, biases)"
    return _function(f"The attack {name!r}", entry, form, 2, lambda attack: asks(attack, "biases"))


def _law(name: str, entry: Any) -> str | Function:
    if isinstance(entry, str):
        return entry
    form = "law(m, rng) or law(m, rng, c)"
    return _function(f"The bias law {name!r}", entry, form, 2, lambda law: asks(law, "c"))


def _function(
    subject: str, entry: Function, form: str, positional: int, keywords: Callable[[Function], list[str]]
) -> Function:
    """Refuse a function that cannot take its arguments now, and not later in a worker."""
    try:
        inspect.signature(entry).bind(*[None] * positional, **dict.fromkeys(keywords(entry)))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{subject} must be a name, or a function {form}: {error}.") from None
    return entry
