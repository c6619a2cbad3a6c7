"""The bundled `refined` model and its card."""

from pathlib import Path

import numpy as np

from spectt.columns import DEFAULT_PRIOR, MEASURED, Rows
from spectt.inference import Model
from spectt.inference.bundle import check_destination, save_model
from spectt.training.accuracy.card import card_figures
from spectt.training.kinds import KINDS, YOUNG
from spectt.training.labels import CREDIT
from spectt.training.library import load_stars
from spectt.training.refined.classifier import survey_weights
from spectt.training.refined.folds import Training, train
from spectt.training.rows import taken

_KEPT_ROWS = 6000
_CARD = """\
# The `refined` model

SpecTT's default. `spectt train refined --data DIR -o models/refined` makes this folder.

It gives Teff from 2500 to 6500 K, by a small neural network on the coefficients of the photosphere
fit, and the probability of a T Tauri star up to 6000 K, from Li, H-alpha and gravity.

## Data

The network saw simulated LAMOST observations of {labelled:,} real spectra with a temperature, with
reddening, veiling, calibration errors, gaps and noise. A star known only by its type has the
temperature of a dwarf of that type (Pecaut & Mamajek 2013), young stars included. The classifier
saw real T Tauri stars, old stars made young, and their impostors, all through one simulator. The
`training` arrays hold a sample of their measurements, for retraining.

Credit: {credit}

## Figures

On real stars that training never saw (five folds by star). The young stars and the active dwarfs
passed through the simulator. The manual's accuracy page has the method and the other figures.

{figures}

## Limits

- No LAMOST star cooler than {coolest:.0f} K has checked the temperatures.
- No confirmed T Tauri star observed by LAMOST itself was available, for training or for testing.
- Young stars are on the dwarf scale, which is 100-400 K hotter than the young-star scales for
  K stars. Spots and companions are ignored.
- Subdwarfs, carbon stars and supergiants have few or no labels; look at `match` and `poor_fit`.
- `logg` only tells dwarfs, young stars and giants apart. Do not publish it as a gravity.
- Above 4800 K, T Tauri stars and Pleiades-age stars have much the same Li, so recall falls.
- Young stars that have burnt their Li are not found, unless their H-alpha marks them as emitters.
"""


def _kept_rows(training: Training) -> Rows:
    """Return a sample of the classifier's rows, with weights that make it a survey."""
    rows = taken(training.rows, training.rows["Teff"] <= training.model.classifier.limits[1])
    chosen = np.random.default_rng(0).choice(len(rows["Teff"]), _KEPT_ROWS, replace=False)
    rows = taken(rows, np.sort(chosen))
    names = (*(column.name for column in MEASURED), "Teff", "e_Teff", "logg", "e_logg")
    return {name: rows[name].astype(np.float32) for name in names} | {
        "warnings": rows["warnings"],
        "kind": rows["kind"],
        "tts": np.isin(KINDS, YOUNG)[rows["kind"]].astype(np.int8),
        "star": np.unique(rows["star"], return_inverse=True)[1].astype(np.int32),
        "weight": survey_weights(rows["kind"], DEFAULT_PRIOR).astype(np.float32),
    }


def train_refined(data: Path, folder: Path) -> Model:
    """Train the model on the reference data in ``data``, and save it with its card."""
    check_destination(folder)
    stars = load_stars(data)
    training = train(stars)
    model = training.model
    card = _CARD.format(
        labelled=sum(np.isfinite(star.label.teff) for star in stars),
        credit=CREDIT,
        figures=card_figures(stars, training.bases, training.folds),
        coolest=model.thermometer.coolest_validated,
    )
    rows = _kept_rows(training)
    return save_model(folder, "refined", model.thermometer, model.classifier, card, rows)
