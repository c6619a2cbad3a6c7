"""Finding nebular lines, which move with the gas and not with the star."""

from dataclasses import dataclass

import numpy as np

from spectt.lines import LINES
from spectt.measure.grid import RESOLVING_POWER, line_sigma, pixel
from spectt.measure.photosphere import Photosphere

NITROGEN = LINES["[N II] 6583"].wavelength
NITROGEN_WEAK = LINES["[N II] 6548"].wavelength
SULPHUR = (LINES["[S II] 6716"].wavelength, LINES["[S II] 6731"].wavelength)

#: Heliocentric shifts searched, in pixels: up to 170 km/s either way.
_SHIFTS = np.linspace(-2.5, 2.5, 21)
_CENTRES = pixel(np.array([NITROGEN, *SULPHUR]))
_PIXELS = np.rint(_CENTRES).astype(int)[:, None] + np.arange(-7, 8)
_BELLS = np.exp(
    -0.5 * (((_PIXELS - _CENTRES[:, None])[..., None] - _SHIFTS) / line_sigma(RESOLVING_POWER)) ** 2
)
_SEEN_SIGMAS = 3.5


@dataclass(frozen=True, eq=False)
class Nebula:
    """The gas' shift in pixels (0 if none is seen), and which of its lines are seen."""

    shift: np.ndarray
    nitrogen: np.ndarray
    sulphur: np.ndarray


def find_nebula(photosphere: Photosphere) -> Nebula:
    """Search the residuals for [N II] and [S II], in emission or over-subtracted."""
    rows = np.arange(len(photosphere.flux))
    where = rows[:, None, None], _PIXELS - photosphere.offset[:, None, None]
    ivar = photosphere.ivar[where]
    residual = photosphere.flux[where] - photosphere.template[where]
    residual -= np.sort(residual, axis=2)[:, :, 7:8]
    weight = (ivar / (1 + ivar * 0.015**2))[:, :, None]
    signal = (weight * residual[:, :, None] @ _BELLS)[:, :, 0]
    power = (weight @ _BELLS**2)[:, :, 0] + 1e-12
    nitrogen = signal[:, 0] ** 2 / power[:, 0]
    sulphur = (signal[:, 1] + 0.75 * signal[:, 2]) ** 2 / (power[:, 1] + 0.75**2 * power[:, 2])
    best = (nitrogen + sulphur).argmax(axis=1)
    nitrogen, sulphur = nitrogen[rows, best], sulphur[rows, best]
    seen = nitrogen + sulphur > _SEEN_SIGMAS**2
    return Nebula(_SHIFTS[best] * seen, seen & (nitrogen > 6), seen & (sulphur > 4))
