"""Finding an unknown resolving power from the width of a star's lines.

The photosphere's template has the grid's resolution. Whatever extra blur makes it match the
spectrum best is the difference between the two, whether the lines are veiled or not.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spectt.lines import LITHIUM
from spectt.measure.basis import FITTED, Basis, bundled_basis, within
from spectt.measure.grid import LOG_STEP, PIXELS, RESOLVING_POWER, WAVELENGTH, line_sigma
from spectt.measure.photosphere import Photosphere, fit_photosphere
from spectt.measure.quality import shows_star
from spectt.measure.resample import onto_grid, smooth
from spectt.spectrum import Spectrum

#: Lines sharper than this all look alike once smoothed to the grid.
SHARP = 6000.0
_BLURRIEST = 300.0
#: LAMOST's files are all taken at one resolving power, so a copy in this range must be too.
_LAMOST_FIBRES = (1000.0, 2500.0)
_PIXELS_PER_FWHM = 2.5
_ROUNDS = 4
#: A change of the squared line width, in pixels², too small to be worth another round.
_SETTLED = 0.05
_USED = FITTED * within((5900.0, 7600.0))
#: Cycles per pixel at which lines are compared: above bands and ripple, below most noise.
_BAND = slice(PIXELS // 40, PIXELS // 4)
#: The extra blurs that are tried, as variances in pixels².
_BLURS = np.r_[np.arange(-1.0, 2.0, 0.04), np.geomspace(2, 40, 60)]


def with_resolution(spectra: Sequence[Spectrum], basis: Basis | None = None) -> list[Spectrum]:
    """Return the spectra with each unknown resolving power found, and noted as an assumption."""
    return [
        one if one.resolving_power else _found(one, basis or bundled_basis()) for one in spectra
    ]


def _found(spectrum: Spectrum, basis: Basis) -> Spectrum:
    at = np.clip(np.searchsorted(spectrum.wavelength, LITHIUM), 5, len(spectrum.flux) - 5)
    near = spectrum.wavelength[at - 5 : at + 5]
    sampled = float(np.median(near[1:] / np.diff(near)))
    power, source = guess = _bounded(sampled / _PIXELS_PER_FWHM), "sampling"
    # The fit takes up part of a mismatch, so the answer is approached in rounds.
    for _ in range(_ROUNDS):
        stack = onto_grid([replace(spectrum, resolving_power=power)])
        fit = fit_photosphere(stack, basis)
        if not (shows_star(fit)[0] and (fit.ivar[0] * _USED).any()):
            power, source = guess  # Lines that vanish at their own resolution were noise.
            break
        change = line_sigma(RESOLVING_POWER) ** 2 + _extra_blur(fit) - stack.sigma[0] ** 2
        variance = max(line_sigma(power) ** 2 + change, line_sigma(SHARP) ** 2)
        settled = abs(variance - line_sigma(power) ** 2) < _SETTLED
        power, source = _bounded(line_sigma(1) / np.sqrt(variance)), "lines"
        if settled:
            break
    if _has_lamost_pixels(spectrum) and _LAMOST_FIBRES[0] < power < _LAMOST_FIBRES[1]:
        power, source = RESOLVING_POWER, "lines and LAMOST's pixels"
    note = f"R {'>' if power == SHARP else '='} {power:.0f} (from the {source})"
    return replace(spectrum, resolving_power=power, assumptions=(*spectrum.assumptions, note))


def _has_lamost_pixels(spectrum: Spectrum) -> bool:
    """SDSS has the same steps, but runs further to the red."""
    steps = np.diff(np.log10(spectrum.wavelength))
    return abs(np.median(steps) / LOG_STEP - 1) < 0.02 and spectrum.wavelength[-1] < WAVELENGTH[-1]


def _bounded(power: float) -> float:
    return float(np.clip(np.round(power, -1), _BLURRIEST, SHARP))


def _extra_blur(fit: Photosphere) -> float:
    """Return the variance in pixels² of the Gaussian that best turns the template into the data."""
    template, ivar = fit.template[0].astype(float), fit.ivar[0].astype(float)
    # Masked pixels, spikes and emission lines stay close to the template.
    reach = 4 * np.sqrt(0.03**2 + 1 / np.maximum(ivar, 1e-6))
    data = template + np.clip(fit.flux[0] - template, -reach, reach) * (ivar > 0)
    taper = np.sqrt(smooth(_USED * ivar / (1 + ivar * 0.02**2), 4))
    seen, model = (np.fft.rfft((one - smooth(one, 12)) * taper)[_BAND] for one in (data, template))
    transfer = np.exp(-2 * np.pi**2 * _BLURS[:, None] * np.fft.rfftfreq(PIXELS)[_BAND] ** 2)
    agreement = transfer @ (seen * model.conj()).real
    return float(_BLURS[(agreement / np.sqrt(transfer**2 @ abs(model) ** 2 + 1e-30)).argmax()])
