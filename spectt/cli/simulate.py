"""``spectt simulate``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from spectt.cli.options import say

Natural = Annotated[int, Parameter(validator=validators.Number(gte=0))]


def simulate(folder: Path, /, *, count: Natural = 100, seed: Natural = 0) -> None:
    """Write simulated LAMOST spectra: field stars, T Tauri stars and their impostors.

    Parameters
    ----------
    folder
        Where to write them. Each file's designation names its true kind and temperature.
    count
        How many spectra.
    seed
        The same seed gives the same spectra.
    """
    from spectt.training.simulate import write_simulated

    write_simulated(folder, count, seed)
    say(f"Wrote {count:,} simulated spectra to {folder}")
