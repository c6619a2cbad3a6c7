"""What a user can tell the readers, and the ways in which reading fails."""

from dataclasses import dataclass

from spectt.errors import ReadError
from spectt.spectrum import check_resolving_power
from spectt.units import flux_unit, frame_in, wavelength_unit

#: The values that each option takes.
CHOICES = {
    "wavelength_unit": ("angstrom", "nm", "um"),
    "flux_unit": ("flambda", "fnu"),
    "frame": ("vacuum", "air"),
}


@dataclass(frozen=True)
class ReadOptions:
    """What a file does not say, or says wrongly. None leaves it to the file.

    LAMOST, SDSS and DESI files ignore these, so that they can share a batch with other spectra.

    Attributes
    ----------
    wavelength_unit
        "angstrom", "nm" or "um".
    flux_unit
        "flambda" (per unit wavelength) or "fnu" (per unit frequency); the scale does not matter.
    frame
        "vacuum" or "air".
    resolving_power
        Wavelength over the instrumental FWHM near Li 6708.
    """

    wavelength_unit: str | None = None
    flux_unit: str | None = None
    frame: str | None = None
    resolving_power: float | None = None

    def __post_init__(self) -> None:
        check_resolving_power(self.resolving_power)
        spellings = {"wavelength_unit": wavelength_unit, "flux_unit": flux_unit, "frame": frame_in}
        for option, known in spellings.items():
            given = getattr(self, option)
            if given is not None:
                if known(str(given)) is None:
                    choices = " or ".join(CHOICES[option])
                    raise ReadError(f"{option} cannot be {given!r}; give {choices}")
                object.__setattr__(self, option, known(str(given)))


class NotASpectrum(ReadError):
    """A sound file of another kind, such as a catalogue, a picture or a README."""


class AmbiguousInput(ReadError):
    """Only the user can say: ``option`` is the field of `ReadOptions`, ``choices`` its values."""

    def __init__(self, message: str, option: str = "", choices: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices
