"""The bundled ``paper`` model: the paper's recipe on the reference data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spectt.columns import MEASURED, TEFF_INDICES, Rows
from spectt.inference import Model
from spectt.inference.bundle import check_destination, save_model
from spectt.inference.paper import TreeThermometer
from spectt.training.accuracy.card import card_figures
from spectt.training.basis import fold_bases
from spectt.training.boosting import Boosting, as_trees
from spectt.training.labels import CREDIT, FOLDS
from spectt.training.library import Star, load_stars
from spectt.training.paper.classifier import STORED, fit_classifier, judgeable
from spectt.training.paper.regressor import fit_regressor
from spectt.training.paper.samples import classifier_sample, temperature_sample
from spectt.training.phoenix import Atmosphere, reference_models
from spectt.training.rows import matrix, taken

_CARD = """\
# The `paper` model

The recipe of Millan-Valderrama, Hernández, Sabogal & Muñoz (2026), trained on our data. It is
**not the authors' model**: we have neither their trees, nor their labelled sample, nor the whole
PHOENIX grid. `spectt train paper --data DIR -o models/paper` makes this folder.

Its range is 2500-5100 K. Teff comes from 100 boosted trees of depth 5 on seven TiO and VO indices,
over 500 draws. The T Tauri probability comes from robust scaling, cosine kernel PCA and a
Bianco-Yohai regression, over 1000 draws.

## Data

The trees saw {observations:,} simulated LAMOST observations, at S/N 12-200 and with some indices
missing, of {labelled:,} real spectra with a temperature and of {models} PHOENIX models. Stars
hotter than 6000 K were taught as 6000 K, so that they fall out of range. A star known only by its
type has the temperature of a dwarf of that type (Pecaut & Mamajek 2013).

The classifier saw real T Tauri stars, field stars with Li, H-alpha and veiling added, and quiet
dwarfs, active dwarfs and giants, all through one simulator. The `training` arrays hold their
measurements, for retraining.

Credit: PHOENIX (Husser et al. 2013, rebuilt from Gully-Santiago et al. 2017);
{credit}

## Figures

On real stars that training never saw (five folds by star). The young stars and the active dwarfs
passed through the simulator. The manual's accuracy page has the method, and its evaluation page the
paper's own statistics and the search over kernels.

{real}

## Limits

- TiO and VO fade above 4500 K, so K and G stars get confused: many early K stars are reported as
  out of range, and a few hotter stars as K stars. Giants read too hot.
- Each missing index makes that confusion worse. With more than three missing there is no Teff.
- `e_Teff` is the photon noise alone, as in the paper. The scatter above is the real error.
- No LAMOST star cooler than {coolest:.0f} K has checked the temperatures.
- `p` takes no prior, and being a 10th percentile it is no calibrated probability.
- Nebular lines, Li-rich giants and Pleiades-age stars can pass as candidates. The `refined` model
  is made to reject them.
"""


@dataclass(frozen=True, eq=False)
class Training:
    """The samples of the bundled model, and the models fitted to them.

    Attributes
    ----------
    temperatures, sample
        The regressor's and the classifier's rows.
    model
        Fitted to every star.
    folds
        ``folds[k]`` never saw a star of fold k.
    """

    temperatures: Rows
    sample: Rows
    model: Model
    folds: list[Model]


def train(stars: Sequence[Star], models: Sequence[Atmosphere]) -> Training:
    """Fit the paper's two models to all the stars, and once more without each fold."""
    temperatures = temperature_sample(stars, models)
    features = matrix(temperatures, TEFF_INDICES)
    coolest = np.nanmin([star.label.teff for star in stars if star.label.source == "lamost"])
    thermometers = []
    for held in range(FOLDS + 1):  # The last leaves out no fold.
        used = temperatures["fold"] != held
        booster = fit_regressor(features[used], temperatures["teff"][used], Boosting())
        thermometers.append(TreeThermometer(as_trees(booster), coolest_validated=round(coolest)))
    sample = classifier_sample(stars, thermometers[:FOLDS])
    sample = taken(sample, judgeable(sample))
    *folds, model = (
        Model("paper", "", thermometer, fit_classifier(taken(sample, sample["fold"] != held)))
        for held, thermometer in enumerate(thermometers)
    )
    return Training(temperatures, sample, model, folds)


def train_paper(data: Path, folder: Path) -> Model:
    """Train the bundled model on the reference data in ``data``, and save it with its card."""
    check_destination(folder)
    stars, models = load_stars(data), reference_models(data)
    training = train(stars, models)
    thermometer, classifier = training.model.thermometer, training.model.classifier
    card = _CARD.format(
        observations=len(training.temperatures["teff"]),
        labelled=sum(np.isfinite(star.label.teff) for star in stars),
        models=len(models),
        credit=CREDIT,
        real=card_figures(stars, fold_bases(stars), training.folds),
        coolest=thermometer.coolest_validated,
    )
    kept = {name: training.sample[name] for name in (*STORED, *(one.name for one in MEASURED))}
    return save_model(folder, "paper", thermometer, classifier, card, kept)
