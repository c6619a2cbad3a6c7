"""What several commands share: options, and the stream for messages."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

if TYPE_CHECKING:
    from spectt.io import ReadOptions

Output = Annotated[Path, Parameter(name=["--output", "-o"])]


def say(*words: object) -> None:
    """Tell the user something, on standard error, which leaves standard output to the results."""
    print(*words, file=sys.stderr)


@Parameter(name="*", group="What a file does not say (LAMOST, SDSS and DESI files ignore these)")
@dataclass(frozen=True)
class Reading:
    """The read options.

    Parameters
    ----------
    wavelength_unit
        Unit of the wavelengths.
    flux_unit
        Flux per unit wavelength, or per unit frequency.
    frame
        Whether the wavelengths are in vacuum or in air.
    resolving_power
        Wavelength over the instrumental FWHM near Li 6708.
    """

    wavelength_unit: Literal["angstrom", "nm", "um"] | None = None
    flux_unit: Literal["flambda", "fnu"] | None = None
    frame: Literal["vacuum", "air"] | None = None
    resolving_power: float | None = None

    def options(self) -> "ReadOptions":
        """Return them as the readers take them."""
        from spectt.io import ReadOptions

        return ReadOptions(**asdict(self))
