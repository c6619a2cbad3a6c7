"""Learning from the user: her verdicts, and her own reference temperatures."""

from spectt.training.retrain.retrained import Figure, Retrained
from spectt.training.retrain.temperatures import recalibrate, recalibrate_files
from spectt.training.retrain.verdicts import retrain, retrain_project

__all__ = [
    "Figure",
    "Retrained",
    "recalibrate",
    "recalibrate_files",
    "retrain",
    "retrain_project",
]
