"""What to draw, said once in plain arrays. The window and matplotlib each only render it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spectt.columns import PAPER_INDICES

Range = tuple[float, float]

#: The smoothings on offer: Gaussian sigma in pixels.
SMOOTHING = (0, 1, 2, 4, 8)

_ZOOMED_IN = 2500  # Å


@dataclass(frozen=True)
class ViewOptions:
    """How a spectrum is shown. None of it changes a measurement.

    Attributes
    ----------
    bands
        The indices whose feature and continuum bands are shaded.
    smoothing
        Gaussian sigma in pixels, for data and fits alike; 0 for none.
    """

    bands: tuple[str, ...] = PAPER_INDICES
    smoothing: int = 0
    rest_frame: bool = True
    template: bool = True
    errors: bool = True
    line_names: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """Something drawn in one ink of the palette. With a ``label`` it enters the panel's key."""

    ink: str
    alpha: float = 1.0
    label: str = ""


@dataclass(frozen=True, eq=False)
class Curve(Layer):
    """A line that breaks at each NaN. ``pixels`` are drawn as steps where there is room."""

    x: np.ndarray
    y: np.ndarray
    width: float = 1.0
    dashed: bool = False
    pixels: bool = False


@dataclass(frozen=True, eq=False)
class Boxes(Layer):
    """Filled rectangles from (box, 2) arrays; without ``y`` they span the panel's height."""

    x: np.ndarray
    y: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Dots(Layer):
    """Markers ``size`` screen pixels across: "dot", "diamond", "cross" or "ring"."""

    x: np.ndarray
    y: np.ndarray
    marker: str = "dot"
    size: float = 6.0


@dataclass(frozen=True, eq=False)
class Density(Layer):
    """An image of opacities (uint8) whose first cell lies at the start of both ranges."""

    opacity: np.ndarray
    x_range: Range
    y_range: Range


@dataclass(frozen=True)
class Name:
    """A line's name at the top of a panel; ``guide`` rules a faint line down from it.

    A ``minor`` name waits until the view is zoomed in.
    """

    x: float
    text: str
    ink: str
    guide: bool = False
    minor: bool = False


@dataclass(frozen=True, eq=False)
class Panel:
    """One set of axes. A range runs left to right or bottom to top, so it may descend.

    Attributes
    ----------
    names
        Most important first: those that find no room are left out.
    message
        Words in place of the drawing.
    y_ticks
        Positions and labels, where the y axis is not linear.
    y_range_within
        Gives the y range that suits part of the x range.
    """

    title: str = ""
    x_range: Range = (0.0, 1.0)
    y_range: Range = (0.0, 1.0)
    layers: Sequence[Layer] = ()
    names: Sequence[Name] = ()
    x_label: str = ""
    y_label: str = ""
    message: str = ""
    y_ticks: Sequence[tuple[float, str]] = ()
    y_range_within: Callable[[Range], Range] | None = None


def pixel_edges(centres: np.ndarray) -> np.ndarray:
    """Return the (pixel, 2) edges of two or more pixels."""
    middles = (centres[1:] + centres[:-1]) / 2
    edges = np.concatenate(
        ([2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]])
    )
    return np.column_stack((edges[:-1], edges[1:]))


def vertices(curve: Curve, x_range: Range, width: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the points that draw a curve on a panel ``width`` screen pixels wide."""
    if not curve.pixels:
        return curve.x, curve.y
    first, last = np.searchsorted(curve.x, x_range)
    part = slice(max(first - 1, 0), last + 1)
    x, y = curve.x[part], curve.y[part]
    if 1 < len(x) < width / 2:
        return pixel_edges(x).ravel(), y.repeat(2)
    return x, y


def place_names(
    panel: Panel, x_range: Range, width: float, measure: Callable[[str], float], rows: int = 2
) -> list[tuple[Name, float, int]]:
    """Return the names that fit, each with its centre and row, none touching another.

    ``measure`` gives a text's width in the units of ``width``; centres are in those too.
    """
    taken: list[list[Range]] = [[] for _ in range(rows)]
    placed = []
    gap = measure("n")
    for name in panel.names:
        centre = (name.x - x_range[0]) / (x_range[1] - x_range[0]) * width
        if not 0 <= centre <= width or (name.minor and x_range[1] - x_range[0] > _ZOOMED_IN):
            continue
        half = (measure(name.text) + gap) / 2
        centre = min(max(centre, half), width - half)
        for row, others in enumerate(taken):
            if all(abs(centre - other) >= half + other_half for other, other_half in others):
                others.append((centre, half))
                placed.append((name, centre, row))
                break
    return placed
