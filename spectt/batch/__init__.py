"""Analysing many files: finding them, workers, progress and cancelling."""

from spectt.batch.listing import is_archive
from spectt.batch.progress import Progress
from spectt.batch.runner import Batch, Outcome

__all__ = ["Batch", "Outcome", "Progress", "is_archive"]
