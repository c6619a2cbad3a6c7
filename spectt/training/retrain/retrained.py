"""A new model that is not yet adopted, and how it compares with the old one."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spectt.columns import Rows
from spectt.inference import Model
from spectt.inference.bundle import save_model
from spectt.training.markdown import markdown_table


class Figure(NamedTuple):
    """One line of the comparison, as plain text."""

    label: str
    old: str
    new: str


@dataclass(frozen=True, eq=False)
class Retrained:
    """A new model, and old against new on stars that the fit never saw.

    Attributes
    ----------
    summary
        What it was fitted to, and whether it is better, in plain words.
    model
        Not yet saved. Its name is that of the model from which it was made.
    training
        The features to store with it, so that it can be retrained in its turn.
    """

    figures: tuple[Figure, ...]
    summary: str
    better: bool
    model: Model
    training: Rows

    def __str__(self) -> str:
        table = markdown_table(("Cross-validated by star", "Old", "New"), self.figures)
        return f"{table}\n\n{self.summary}"

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the bundle, named after its folder, and return that."""
        folder = Path(folder)
        name, model = folder.absolute().name, self.model
        card = (
            f"# {name}\n\nRetrained from `{model.name}`, whose credit and limits apply.\n\n{self}\n"
        )
        save_model(folder, name, model.thermometer, model.classifier, card, self.training)
        return folder
