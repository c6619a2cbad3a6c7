"""The project file: results, verdicts, joined catalogues and export."""

from spectt.project.database import SUFFIX, is_project
from spectt.project.store import Project
from spectt.project.verdicts import REASONS, VERDICTS, Verdict

__all__ = ["REASONS", "SUFFIX", "VERDICTS", "Project", "Verdict", "is_project"]
