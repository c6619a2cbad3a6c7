"""Retraining from verdicts, and telling whether it helps."""

from collections.abc import Iterable

import numpy as np
from sklearn.metrics import roc_auc_score

from spectt.analysis import ModelChoice
from spectt.columns import COLUMNS, Rows
from spectt.errors import SpecTTError
from spectt.inference import Model, load_model
from spectt.inference.bundle import training_rows
from spectt.inference.contract import Classifier
from spectt.project import Project
from spectt.project.catalogue import star_numbers
from spectt.training.labels import FOLDS
from spectt.training.paper.classifier import folds_by_star
from spectt.training.retrain.correction import corrected, uncorrected
from spectt.training.retrain.retrained import Figure, Retrained
from spectt.training.rows import joined, taken

#: Stars needed of each verdict.
LEAST_STARS = 10
#: The share of the bundle's own T Tauri stars that a better model may lose.
_BEARABLE_LOSS = 0.05
#: The share of the accepted candidates that it may lose. Rejecting everything also mends mistakes.
_BEARABLE_OWN_LOSS = 0.2


def false_at_recall(score: np.ndarray, young: np.ndarray, found: int) -> int:
    """Return how many other stars score as high as the ``found`` best T Tauri stars."""
    return int((score[~young] >= np.sort(score[young])[-max(found, 1)]).sum())


def _vetted(rows: Rows) -> Rows:
    """Return each accepted or rejected spectrum that the model judges once, with its label."""
    decided = np.isin(rows["verdict"], ("accept", "reject"))
    rows = taken(rows, decided & np.isfinite(rows["p"]))
    unjudged = decided.sum() - len(rows["p"])
    rows = taken(rows, np.unique(rows["id_high"], return_index=True)[1])
    rows |= {"tts": (rows["verdict"] == "accept").astype(np.int8), "star": star_numbers(rows)}
    rejected, accepted = (len(np.unique(rows["star"][rows["tts"] == k])) for k in (0, 1))
    if min(accepted, rejected) < LEAST_STARS:
        advice = "Vet more candidates."
        if accepted >= LEAST_STARS:
            advice = "If the candidates are all real, the model has nothing to unlearn."
        aside = f" {unjudged:,} more verdicts are on spectra with no p." if unjudged else ""
        raise SpecTTError(
            f"Retraining needs at least {LEAST_STARS} accepted and {LEAST_STARS} rejected stars, "
            f"and there are {accepted:,} accepted and {rejected:,} rejected.{aside} {advice}"
        )
    return rows | {"fold": folds_by_star(rows), "vetted": np.ones(len(rows["p"]), bool)}


def _earlier(model: Model, present: np.ndarray) -> Rows:
    """Return a bundle's training rows, less the verdicts that it had from these spectra."""
    rows = training_rows(model)
    if not {"tts", "star"} <= rows.keys():
        raise SpecTTError(
            f"The model {model.name} holds no training features. Retrain from refined or paper."
        )
    blank = {
        "vetted": np.zeros(len(rows["tts"]), bool),
        "id_high": np.zeros(len(rows["tts"]), "u8"),
    }
    rows = blank | {"fold": rows["star"] % FOLDS} | rows
    return taken(rows, ~(rows["vetted"] & np.isin(rows["id_high"], present)))


def _judged(classifier: Classifier, rows: Rows, prior: float) -> Rows:
    """Return ``candidate``, and a ``score`` that still ranks where ``p`` has rounded to 1."""
    judged = classifier.judge(rows, prior).rows
    return {"score": judged.get("log_bf", judged["p"]), "candidate": judged["flag_TTS"] == 1}


def _counted(label: str, counts: Iterable[int], among: np.ndarray) -> Figure:
    return Figure(label, *(f"{count:,} of {among.sum():,}" for count in counts))


def _compared(
    old: Rows, new: Rows, young: np.ndarray, own: np.ndarray, star: np.ndarray
) -> tuple[list[Figure], bool]:
    """Compare two models on the ``own`` verdicts, and on the stars that the bundle had before."""
    flags, scores = (np.array([old[name], new[name]]) for name in ("candidate", "score"))
    groups = (own & young, own & ~young, ~own & young, ~own & ~young)
    found, false, kept, stray = (flags[:, group].sum(axis=1) for group in groups)
    level = [false_at_recall(score[own], young[own], found[0]) for score in scores]
    order = [roc_auc_score(young[own], score[own]) for score in scores]
    figures = [
        _counted("Accepted spectra that are candidates", found, groups[0]),
        _counted("Rejected spectra that are candidates", false, groups[1]),
        _counted("Rejected ones let in at the old recall", level, groups[1]),
        Figure("Chance that an accepted outranks a rejected", *(f"{one:.1%}" for one in order)),
        _counted("The model's own T Tauri stars found", kept, groups[2]),
        _counted("The model's own other stars let in", stray, groups[3]),
    ]
    # Better means more mistakes mended than made, beyond chance, and little harm done.
    was_right, is_right = (flags == young)[:, own].astype(int)
    gain = np.sign(np.bincount(star[own], is_right - was_right))  # Repeats are no new evidence.
    clear = gain.sum() > 2 * np.sqrt(np.count_nonzero(gain)) and order[1] >= order[0]
    harmless = kept[1] >= (1 - _BEARABLE_LOSS) * kept[0] and stray[1] <= 2 * stray[0] + 5
    harmless &= found[1] >= (1 - _BEARABLE_OWN_LOSS) * found[0]
    return figures, bool(clear and harmless)


def retrain(
    rows: Rows, model: ModelChoice, prior: float, present: np.ndarray | None = None
) -> Retrained:
    """Fit a classifier to verdicts and the bundle's features, and cross-validate it by star.

    Parameters
    ----------
    rows
        As ``model`` analysed them, with ``verdict`` and ``id_high``.
    present
        The ``id_high`` of every spectrum of the project; by default those of ``rows``. What the
        model learnt from these before is forgotten, and other projects' verdicts are kept.
    """
    model = load_model(model)
    own = _vetted(rows)
    earlier = _earlier(model, rows["id_high"] if present is None else present)
    own["star"] = own["star"] + earlier["star"].max() + 1
    count = len(own["tts"])
    own = {name: own.get(name, np.zeros(count, like.dtype)) for name, like in earlier.items()}
    training = joined([earlier, own])
    fresh = np.arange(len(training["tts"])) >= len(earlier["tts"])

    base = uncorrected(model.classifier)
    every = training | base.judge(training, prior).rows
    every["log_bf_verdicts"] = COLUMNS["log_bf_verdicts"].blank(len(fresh))
    judged = np.isfinite(every["p"])
    every, fresh = taken(every, judged), fresh[judged]
    old = _judged(corrected(base, taken(every, ~fresh), prior), every, prior)
    new = {name: values.copy() for name, values in old.items()}
    for held in (every["fold"] == fold for fold in range(FOLDS)):
        classifier = corrected(base, taken(every, ~held), prior)
        for name, values in _judged(classifier, taken(every, held), prior).items():
            new[name][held] = values
    figures, better = _compared(old, new, every["tts"] == 1, fresh, every["star"])

    carried, accepted = int(earlier["vetted"].sum()), int(own["tts"].sum())
    again = np.sum(training_rows(model).get("vetted", 0)) > carried
    sentences = {
        f"Fitted to {accepted:,} accepted and {count - accepted:,} rejected spectra, and to the "
        f"model's own {len(earlier['tts']) - carried:,}.": True,
        f"It keeps {carried:,} verdicts from other projects.": carried,
        "Old is the model without this project's verdicts.": again,
        "The new model is better.": better,
        "The new model is not clearly better: keep the old one.": not better,
    }
    summary = " ".join(sentence for sentence, holds in sentences.items() if holds)
    final = Model(model.name, "", model.thermometer, corrected(base, every, prior))
    return Retrained(tuple(figures), summary, better, final, training)


def retrain_project(project: Project) -> Retrained:
    """`retrain` a project's model from its verdicts. The project is not changed."""
    rows = project.columns((*project.names(), "id_high"), sorted(project.verdicts()))
    return retrain(rows, project.model, project.prior, project.columns(["id_high"])["id_high"])
