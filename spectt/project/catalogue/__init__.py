"""Catalogues: joining them to a project, what follows from them, and stars seen more than once."""

from spectt.project.catalogue.derived import isochrone, overlay
from spectt.project.catalogue.joining import Match, attach, join
from spectt.project.catalogue.reader import check_catalogues, is_catalogue
from spectt.project.catalogue.stars import epochs, star_numbers

__all__ = [
    "Match",
    "attach",
    "check_catalogues",
    "epochs",
    "is_catalogue",
    "isochrone",
    "join",
    "overlay",
    "star_numbers",
]
