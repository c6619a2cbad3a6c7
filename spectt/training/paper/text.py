"""The Markdown of the model cards and the report."""

from collections.abc import Sequence

from spectt.training.markdown import markdown_table
from spectt.training.paper.classifier import COMPONENTS, KERNELS, Assessment
from spectt.training.paper.regressor import Diagnosis, Score, Trial


def _cells(score: Score) -> tuple[str, str]:
    return f"{score.rmse:.0f}", f"{score.r2:.3f}"


def regressor_section(diagnosis: Diagnosis, inputs: Sequence[str], **others: Score) -> str:
    """Describe a regressor's scores, with any ``others`` by name, and its SHAP importances."""
    scores = {"training": diagnosis.training, "test": diagnosis.test, **others}
    return "\n\n".join(
        [
            markdown_table(
                ("Rows", "RMSE (K)", "R²"), ((name, *_cells(one)) for name, one in scores.items())
            ),
            markdown_table(
                ("Index", *inputs), [("Mean SHAP (K)", *(f"{v:.0f}" for v in diagnosis.shap))]
            ),
        ]
    )


def grid_section(trials: Sequence[Trial]) -> str:
    """List the points of a grid search, the best first."""
    return markdown_table(
        ("Trees", "Depth", "Rate", "5-fold RMSE (K)", "R²", "Validation RMSE (K)", "R²"),
        (
            (
                *(trial.boosting.trees, trial.boosting.depth, trial.boosting.rate),
                *_cells(trial.crossed),
                *_cells(trial.validation),
            )
            for trial in sorted(trials, key=lambda trial: trial.crossed.rmse)
        ),
    )


def classifier_section(found: Assessment, search: dict[tuple[str, int], float]) -> str:
    """Describe a cross-validated classifier and the search over its kernels."""
    counts = {"p >= 0.1": found.confusion, "and n_gLiI >= 270": found.candidates}
    young = found.confusion.found + found.confusion.missed
    fits = (found.hosmer_lemeshow, found.ebrahim_farrington)
    return "\n\n".join(
        [
            f"{len(found.p):,} spectra, {young:,} of them T Tauri stars, "
            f"cross-validated by star, with {found.components} components:",
            markdown_table(
                ("Rule", "TTS found", "TTS missed", "False candidates", "Others cleared", "F1"),
                (
                    (rule, one.found, one.missed, one.false, one.cleared, f"{one.f1:.3f}")
                    for rule, one in counts.items()
                ),
            ),
            markdown_table(
                ("Measure", "Value"),
                [
                    ("Brier score", f"{found.brier:.3f}"),
                    ("Hosmer-Lemeshow chi-square", f"{fits[0].statistic:.1f}, p = {fits[0].p:.2g}"),
                    ("Ebrahim-Farrington Z", f"{fits[1].statistic:.2f}, p = {fits[1].p:.2g}"),
                    ("Lower whisker of the T Tauri stars' gLiI", f"{found.whisker:.2f} Å"),
                ],
            ),
            "F1 by kernel and number of components, without draws:",
            markdown_table(
                ("Kernel", *COMPONENTS),
                ((one, *(f"{search[one, size]:.3f}" for size in COMPONENTS)) for one in KERNELS),
            ),
        ]
    )
