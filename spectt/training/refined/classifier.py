"""Fitting the populations of T Tauri stars and impostors, and calibrating their evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from spectt.columns import DEFAULT_PRIOR, Rows
from spectt.inference.populations import PopulationClassifier, Populations, features
from spectt.training.kinds import KINDS, YOUNG
from spectt.training.library import Star
from spectt.training.rows import taken
from spectt.training.survey import (
    FIELD,
    Pool,
    Sample,
    draw_contamination,
    draw_snr,
    observe_young,
)

_NODES = np.geomspace(2500, 6000, 19)
_SHARES = FIELD | {"wtts": 2 / 3, "ctts": 1 / 3}
#: Each kind's part of the training sample. Rare impostors are drawn often and weighted down.
_DRAWN = {"dwarf": 0.2, "active": 0.3, "giant": 0.06, "li_giant": 0.06, "pleiades": 0.1}
_DRAWN |= {"wtts": 0.18, "ctts": 0.1}
_REAL_YOUNG = 0.25
#: For Li, asinh H-alpha and log g: the least width of a kind, and the chance of a stray value.
_LEAST_WIDTH = {False: (0.012, 0.15, 0.09), True: (0.06, 0.35, 0.2)}
_STRAY = {False: (2e-4, 0.02, 0.005), True: (0.02, 0.02, 0.002)}
#: Among G stars, Li lasts for a billion years, and T Tauri stars are rarer than among K and M.
_G_TEFF, _G_LITHIUM_RICH, _G_YOUNG = (5100, 5700), (1, 10), (1, 0.2)


def classifier_samples(
    stars: Sequence[Star], count: int, rng: np.random.Generator
) -> Iterator[Sample]:
    """Yield T Tauri stars, real and made, and their impostors, all through one simulator."""
    pool = Pool(stars, (2400, 6300))
    young = [star for star in stars if star.label.young_class and star.label.quality == "good"]
    for kind in rng.choice(list(_DRAWN), count, p=list(_DRAWN.values())):
        real = [star for star in young if star.label.young_class.lower() == kind]
        snr, contamination = draw_snr(rng), draw_contamination(rng)
        if real and rng.random() < _REAL_YOUNG * min(len(real) / 3, 1):
            yield observe_young(real[rng.integers(len(real))], snr, rng, contamination)
        else:
            yield pool.sample(str(kind), snr, rng, contamination)


def _moments(
    values: np.ndarray, errors: np.ndarray, nearness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (node, feature) centre and the variance beyond the errors, with strays clipped."""
    variance = np.broadcast_to(values.var(axis=0), (len(nearness), 3))
    kept = np.ones((len(nearness), *values.shape), bool)
    for _ in range(5):
        total = variance[:, None] + errors**2
        weight = nearness[:, :, None] * kept / total
        centre = (weight * values).sum(axis=1) / weight.sum(axis=1)
        miss = (values - centre[:, None]) ** 2
        weight /= total
        variance = np.maximum((weight * (miss - errors**2)).sum(axis=1) / weight.sum(axis=1), 0)
        kept = miss < 3.5**2 * (variance[:, None] + errors**2)
    return centre, variance


def _populations(rows: Rows) -> Populations:
    young = np.isin(KINDS, YOUNG)
    share, centre, width = [], [], []
    for number, kind in enumerate(KINDS):
        own = taken(rows, rows["kind"] == number)
        distance = np.log(own["Teff"] / _NODES[:, None]) / 0.045
        # The long tail lends a node its neighbours' stars where the kind has none.
        nearness = np.exp(-0.5 * distance**2) + 1e-3 / (1 + distance**4)
        middle, variance = _moments(*features(own), nearness)
        cool = np.count_nonzero(own["Teff"] <= _G_TEFF[0])
        share.append(_SHARES[kind] * nearness.sum(axis=1) / cool)
        centre.append(middle)
        width.append(np.maximum(np.sqrt(variance), _LEAST_WIDTH[kind in YOUNG]))
    shares = np.stack(share, axis=1)
    shares[:, KINDS.index("pleiades")] *= np.interp(_NODES, _G_TEFF, _G_LITHIUM_RICH)
    for group in (young, ~young):
        shares[:, group] /= shares[:, group].sum(axis=1, keepdims=True)
    shares[:, young] *= np.interp(_NODES, _G_TEFF, _G_YOUNG)[:, None]
    tables = shares, np.stack(centre, 1), np.stack(width, 1), [_STRAY[one] for one in young]
    return Populations(_NODES, young, *(np.asarray(table, np.float32) for table in tables))


def survey_weights(kind: np.ndarray, prior: float) -> np.ndarray:
    """Return weights, summing to 1, that give rows of these kinds the survey's composition."""
    wanted = np.array([_SHARES[one] * (prior if one in YOUNG else 1 - prior) for one in KINDS])
    return np.asarray((wanted / np.maximum(np.bincount(kind, minlength=len(KINDS)), 1))[kind])


def fit_classifier(rows: Rows) -> PopulationClassifier:
    """Fit to rows of measurements, temperatures and ``kind``, a place in `KINDS`."""
    rows = taken(rows, np.isfinite(np.add(*features(rows)).sum(axis=1) + rows["Teff"]))
    classifier = PopulationClassifier(_populations(rows))
    rows = taken(rows, rows["Teff"] <= _G_TEFF[0])
    log_bf = classifier.populations.evidence(rows["Teff"], *features(rows))[:, -1:]
    # The calibration matters most where the decision is, so it is fitted near the default prior.
    prior = 5 * DEFAULT_PRIOR
    young = classifier.populations.young[rows["kind"]]
    line = LogisticRegression(C=1e6, tol=1e-8).fit(
        log_bf * np.log(10), young, survey_weights(rows["kind"], prior) * len(young)
    )
    offset = (line.intercept_[0] - np.log(prior / (1 - prior))) / np.log(10)
    return replace(classifier, slope=float(line.coef_[0, 0]), offset=float(offset))
