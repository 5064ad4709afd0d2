"""Run the benchmarks, each in a process of its own, and print or store their tables."""

import dataclasses
import importlib
import os
from pathlib import Path

import click
import pandas as pd

from tardoslib.study.runner.worker import hardware

from .harness import RELEASE_VARIABLE, isolated

ALONE = ("kernels", "optimiser", "em", "iterative", "joint", "crowds", "billion", "watch", "interfaces")
AGAINST_RELEASE = ("release", "millions", "planning", "book")
NAMES = ALONE + AGAINST_RELEASE
STORE = Path(__file__).parents[1] / "notebooks" / "benchmarks"


def _rows(name: str) -> list[dict[str, object]]:
    return [dataclasses.asdict(row) for row in importlib.import_module(f"benchmarks.{name}").measure()]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--store", is_flag=True, help="Replace the figures that the book's performance page shows.")
@click.option(
    "--release",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="A checkout of release 97f036c, for the benchmarks that compare with it.",
)
def main(names: tuple[str, ...], store: bool, release: str | None) -> None:
    """Run the named benchmarks, or all of them. The machine should be otherwise idle."""
    if release and Path(release, "tardoslib").is_dir():
        os.environ[RELEASE_VARIABLE] = release
    elif release or set(names) & set(AGAINST_RELEASE):
        raise click.UsageError("--release must name a checkout: git worktree add ../release 97f036c")
    for name in names or (NAMES if release else ALONE):
        table = pd.DataFrame(isolated(_rows, name).value)
        shown = table.assign(ratio=table["baseline_seconds"] / table["seconds"]).dropna(axis=1, how="all")
        click.echo(f"\n{name}\n{shown.to_string(index=False, na_rep='', float_format='{:.3g}'.format)}")
        if store:
            STORE.mkdir(exist_ok=True)
            table.assign(hardware=hardware()).to_csv(STORE / f"{name}.csv", index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
