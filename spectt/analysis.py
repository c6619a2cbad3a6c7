"""Spectrum to Result: the one pipeline that the window, the command line and the library call."""

import os
from collections.abc import Sequence
from functools import partial

import numpy as np
from threadpoolctl import ThreadpoolController

from spectt.columns import (
    COLUMNS,
    DEFAULT_PRIOR,
    EVIDENCE,
    Caution,
    Rows,
    Status,
    analysis_columns,
    blank_rows,
)
from spectt.errors import SpecTTError
from spectt.inference import Model, load_model
from spectt.inference.flags import HOTTEST_BOUNDARY, ctts_boundary
from spectt.inference.spectral_type import types_of_teff
from spectt.measure import Measurements, measure
from spectt.measure.detail import detail_of
from spectt.measure.line import cautions
from spectt.measure.resolution import with_resolution
from spectt.result import Result, row_values
from spectt.spectrum import Spectrum

ModelChoice = str | os.PathLike[str] | Model

#: Spectra measured together: enough to spread numpy's overhead, few enough to stay in cache.
CHUNK = 32
#: H-alpha in Å that counts as strong emission, where the CTTS boundary asks for less.
_STRONG_EMISSION = -5.0

#: The matrices are so small that BLAS's threads only spin, and double the time.
_one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")

_IDENTITY_FIELDS = {
    **{name: name for name in ("file", "obsid", "designation", "gaia_source_id", "mjd", "planid")},
    **{"RA": "ra", "DEC": "dec", "data_release": "data_release", "Subclass": "subclass"},
    **{f"snr{band}": f"snr_{band}" for band in "gri"},
}
_THERMOMETER = ("Teff", "e_Teff", "e_Teff_phot", "logg", "e_logg")
_CLASSIFIER = (
    *("lo_p", "p", "up_p", "p_thr", "flag_TTS", "flag_CTTS", "flag_gCTTS"),
    *("lo_log_bf", "log_bf", "up_log_bf"),
)


def check_prior(prior: float) -> None:
    """Refuse a prior that is not a fraction."""
    if not 0 < prior < 1:
        raise SpecTTError(
            f"The prior must lie between 0 and 1, not {prior}. For one star in 500, give 0.002."
        )


def _identities(spectra: Sequence[Spectrum]) -> Rows:
    rows = {}
    for name, field in _IDENTITY_FIELDS.items():
        column = COLUMNS[name]
        values = (getattr(spectrum.identity, field) for spectrum in spectra)
        rows[name] = np.array([column.missing if v is None else v for v in values], column.dtype)
    rows["assumptions"] = np.array(["; ".join(one.assumptions) for one in spectra], object)
    return rows


def _fill(rows: Rows, names: Sequence[str], given: Rows) -> None:
    """Set these columns from ``given``, or to missing, and add its warnings."""
    for name in names:
        column = COLUMNS[name]
        blank = name not in given
        rows[name] = (
            column.blank(len(rows["warnings"])) if blank else given[name].astype(column.dtype)
        )
    rows["warnings"] = rows["warnings"] | given.get("warnings", np.uint32(0))


def _take_temperatures(rows: Rows, measured: Measurements, model: Model) -> np.ndarray:
    """Set the thermometer's columns, the status and its message, and return the draws."""
    estimate = model.thermometer.estimate(measured)
    teff = estimate.rows["Teff"]
    unusable = (measured.problems != "") | np.isnan(teff)
    low, high = model.thermometer.limits
    reported = ~unusable & (teff >= low) & (teff <= high)
    given = {
        name: values * reported if name == "warnings" else np.where(reported, values, np.nan)
        for name, values in estimate.rows.items()
    }
    _fill(rows, _THERMOMETER, given)
    rows["SpT"] = types_of_teff(rows["Teff"])
    unvalidated = rows["Teff"] < model.thermometer.coolest_validated
    rows["warnings"] |= cautions({Caution.teff_unvalidated: unvalidated})

    low, high = max(low, model.classifier.limits[0]), min(high, model.classifier.limits[1])
    message = measured.problems.copy()
    message[unusable & (message == "")] = "too noisy or too incomplete for a temperature"
    message[~unusable & (teff < low)] = f"cooler than the model's {low:.0f} K"
    message[~unusable & (teff > high)] = f"hotter than the model's {high:.0f} K"
    status = np.where(message == "", Status.ok, Status.out_of_range)
    rows["status"] = np.where(unusable, Status.unusable, status).astype(np.uint8)
    rows["message"] = message
    return estimate.draws


def _judge(rows: Rows, model: Model, prior: float, measured: Measurements | None) -> np.ndarray:
    """Set the classifier's columns, and return the draws."""
    check_prior(prior)
    estimate = model.classifier.judge(rows, prior, measured)
    _fill(rows, (*_CLASSIFIER, *EVIDENCE), estimate.rows)
    boundary = ctts_boundary(np.nan_to_num(rows["Teff"], nan=HOTTEST_BOUNDARY))
    strong = rows["EW_Ha"] < np.minimum(
        np.minimum(boundary, _STRONG_EMISSION), -3 * rows["e_EW_Ha"]
    )
    rows["warnings"] = rows["warnings"] & ~np.uint32(Caution.emission_line_star) | cautions(
        {Caution.emission_line_star: strong & (rows["flag_TTS"] != 1)}
    )
    return estimate.draws


def predict(
    measured: Measurements, model: Model, prior: float = DEFAULT_PRIOR
) -> tuple[Rows, np.ndarray, np.ndarray]:
    """Return the measured and predicted columns, and the draws of Teff and of the probability."""
    rows = dict(measured.rows)
    teff_draws = _take_temperatures(rows, measured, model)
    return rows, teff_draws, _judge(rows, model, prior, measured)


def _in_order(rows: Rows, all_indices: bool) -> Rows:
    return {column.name: rows[column.name] for column in analysis_columns(all_indices)}


def analyse_many(
    spectra: Sequence[Spectrum],
    model: ModelChoice = "refined",
    prior: float = DEFAULT_PRIOR,
    all_indices: bool = False,
) -> Rows:
    """Return one row for each spectrum, as plain columns. No row depends on the others."""
    with _one_thread():
        loaded, spectra = load_model(model), with_resolution(spectra)
        parts = [
            predict(measure(spectra[start : start + CHUNK], all_indices), loaded, prior)[0]
            for start in range(0, len(spectra), CHUNK)
        ]
    if not parts:
        return blank_rows(0, all_indices)
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return _in_order(rows | _identities(spectra), all_indices)


def analyse(
    spectrum: Spectrum,
    model: ModelChoice = "refined",
    prior: float = DEFAULT_PRIOR,
    all_indices: bool = False,
) -> Result:
    """Measure one spectrum, estimate its temperature and judge whether it is a T Tauri star.

    Parameters
    ----------
    model
        "refined", "paper", or the folder of a bundle.
    prior
        The share of T Tauri stars expected among cool stars. The paper's model has none.
    all_indices
        Measure all 75 indices, not only the paper's nine.
    """
    if not isinstance(spectrum, Spectrum):
        raise TypeError("analyse takes a Spectrum; make one with spectt.read or spectt.Spectrum")
    with _one_thread():
        spectra = with_resolution([spectrum])
        measured = measure(spectra, all_indices)
        rows, teff_draws, p_draws = predict(measured, load_model(model), prior)
    values = row_values(_in_order(rows | _identities(spectra), all_indices), 0)
    draws = (
        drawn[0, :0] if values[name] is None else drawn[0]
        for name, drawn in (("Teff", teff_draws), ("p", p_draws))
    )
    return Result(values, detail_of(measured, *draws))


def rejudge(rows: Rows, model: ModelChoice = "refined", prior: float = DEFAULT_PRIOR) -> Rows:
    """Return stored rows as another prior or classifier judges them."""
    rows = dict(rows)
    _judge(rows, load_model(model), prior, None)
    return rows
