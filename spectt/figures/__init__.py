"""Figures of spectra and populations as PNG, SVG or PDF, with no display.

The modules that say what to draw need numpy alone, and the window shares them. matplotlib is
imported when a figure is first saved.
"""

from spectt.figures.saving import (
    FIGURE_SUFFIXES,
    check_figure,
    save_pages,
    save_population,
    save_spectrum,
)

__all__ = ["FIGURE_SUFFIXES", "check_figure", "save_pages", "save_population", "save_spectrum"]
