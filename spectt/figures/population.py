"""The population diagrams, for any number of rows.

The long steps are generators that pause after each slice of rows, so that the window can run them
between its events. `finish` runs one to its end.
"""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from spectt.figures.scene import Curve, Density, Dots, Layer, Panel, Range

T = TypeVar("T")
Steps = Generator[None, None, T]

_SLICE = 1 << 16

#: More points of one kind than this are drawn as a density.
_MOST_DOTS = 5000

_TEFF = (6600.0, 2400.0)

#: Field stars, candidates and classical ones: ink, marker, size, opacity and label.
_KINDS = (
    ("muted", "dot", 3.5, 0.55, "field"),
    ("candidate", "dot", 6.0, 0.85, "WTTS candidates"),
    ("ctts", "diamond", 8.0, 0.85, "CTTS candidates"),
)


@dataclass(frozen=True)
class Diagram:
    """Two columns against each other.

    Attributes
    ----------
    x_range, y_range
        None to fit the data; x then descends, as right ascension does.
    y_scale
        Turns y values into positions.
    paper_y
        The column on which the ``paper`` model judges, plotted for its rows in place of ``y``.
    absent
        What to say when no row has both values.
    """

    title: str
    x: str
    y: str
    x_label: str
    y_label: str
    x_range: Range | None
    y_range: Range | None
    absent: str
    boundary: Callable[[], Curve] | None = None
    y_scale: Callable[[np.ndarray], np.ndarray] = np.asarray
    y_ticks: Sequence[float] = ()
    paper_y: str = ""

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads."""
        paper = (self.paper_y, "log_bf") if self.paper_y else ()
        return (self.x, self.y, "flag_TTS", "flag_CTTS", *paper)


def _halpha_scale(width: np.ndarray) -> np.ndarray:
    """Linear within a few Å of zero, logarithmic out to the strongest accretors."""
    return np.asarray(np.arcsinh(width / 2))


def _ctts_boundary() -> Curve:
    from spectt.inference.flags import ctts_boundary

    teff = np.linspace(2500, 6000, 71)
    y = _halpha_scale(ctts_boundary(teff))
    return Curve(teff, y, 1.4, dashed=True, ink="text", label="CTTS above")


def _isochrone() -> Curve:
    from spectt.project.catalogue import isochrone

    colour = np.array([1.0, 5.0])
    return Curve(colour, isochrone(colour), 1.4, True, ink="text", label="under 50 Myr above")


_NO_TEFF = "Spectra appear here once they have a temperature."
DIAGRAMS = {
    "halpha": Diagram(
        *("Hα vs Teff", "Teff", "EW_Ha", "Teff (K)", "Hα EW (Å)", _TEFF, (2.3, -6.0), _NO_TEFF),
        boundary=_ctts_boundary,
        y_scale=_halpha_scale,
        y_ticks=(3, 0, -3, -10, -30, -100),
        paper_y="Halpha",
    ),
    "lithium": Diagram(
        *("Li vs Teff", "Teff", "EW_Li", "Teff (K)", "Li EW (Å)", _TEFF, (-0.45, 1.15), _NO_TEFF),
        paper_y="gLiI",
    ),
    "sky": Diagram(
        *("Sky", "RA", "DEC", "RA (deg)", "Dec (deg)", None, None),
        absent="None of these spectra has a position.",
    ),
    "cmd": Diagram(
        *("Colour-magnitude", "BP_RP", "M_RP", "BP − RP", "Absolute RP", (-0.2, 5.0), (14.0, -4.0)),
        absent="Add a Gaia catalogue with parallaxes and BP and RP magnitudes to see this diagram.",
        boundary=_isochrone,
    ),
}
POPULATION_COLUMNS = tuple(dict.fromkeys(name for d in DIAGRAMS.values() for name in d.columns))


def finish(steps: Steps[T]) -> T:
    """Run steps to their end and return their value."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def _slices(count: int) -> Iterator[slice]:
    return (slice(start, min(start + _SLICE, count)) for start in range(0, count, _SLICE))


@dataclass(frozen=True, eq=False)
class Cloud:
    """Every row's place in a diagram.

    Attributes
    ----------
    x, y
        float32 positions; NaN where a value is missing.
    kind
        0 for the field, 1 for a candidate, 2 for a classical one, -1 where the filter hides it.
    """

    x: np.ndarray
    y: np.ndarray
    kind: np.ndarray
    axes: Panel

    def cells(
        self, x_range: Range, y_range: Range, shape: tuple[int, int], part: slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows of ``part`` that are in view, and their flat cells in a (y, x) grid."""
        x = (self.x[part] - x_range[0]) * (shape[1] / (x_range[1] - x_range[0]))
        y = (self.y[part] - y_range[0]) * (shape[0] / (y_range[1] - y_range[0]))
        seen = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0]) & (self.kind[part] >= 0)
        cells = y[seen].astype(np.int32) * shape[1] + x[seen].astype(np.int32)
        return np.flatnonzero(seen) + part.start, cells

    def inside(self, x_range: Range, y_range: Range, mask: np.ndarray) -> Steps[np.ndarray]:
        """Return the rows under a (y, x) mask that covers the ranges."""
        found = [np.empty(0, np.intp)]
        for part in _slices(len(self.x)):
            rows, cells = self.cells(x_range, y_range, mask.shape, part)
            found.append(rows[mask.ravel()[cells]])
            yield
        return np.concatenate(found)

    def nearest(self, x: float, y: float, reach: tuple[float, float]) -> int | None:
        """Return the row nearest a point, within ``reach`` along x and y. Candidates come first."""
        rows = np.flatnonzero((self.x > x - reach[0]) & (self.x < x + reach[0]))
        distance = np.hypot((self.x[rows] - x) / reach[0], (self.y[rows] - y) / reach[1])
        near = (distance <= 1) & (self.kind[rows] >= 0)
        rows, distance = rows[near], distance[near]
        return int(rows[np.argmin(distance - (self.kind[rows] > 0))]) if len(rows) else None

    def panel(
        self,
        x_range: Range,
        y_range: Range,
        shape: tuple[int, int],
        selected: np.ndarray | None = None,
    ) -> Steps[Panel]:
        """Return the diagram within the ranges, with densities on a (y, x) grid.

        Where rows are ``selected``, the others fade.
        """
        if self.axes.message:
            return self.axes
        group = np.maximum(self.kind, 0)
        if selected is not None:
            group[selected[selected < len(group)]] += len(_KINDS)
        size = shape[0] * shape[1]
        counts = np.zeros((2 * len(_KINDS), size), np.intp)
        totals = np.zeros(len(counts), np.intp)
        members = [np.empty(0, np.intp)]
        for part in _slices(len(self.x)):
            rows, cells = self.cells(x_range, y_range, shape, part)
            groups = group[rows].astype(np.intp)
            np.add.at(counts.reshape(-1), groups * size + cells, 1)
            totals += np.bincount(groups, minlength=len(totals))
            members.append(rows[totals[groups] <= _MOST_DOTS])
            yield
        few = np.concatenate(members)
        layers: list[Layer] = []
        for number in np.flatnonzero(totals).tolist():
            ink, marker, across, alpha, label = _KINDS[number % len(_KINDS)]
            faded = selected is not None and number < len(_KINDS)
            label = "" if faded else f"{label} ({totals[number]:,})"
            if totals[number] <= _MOST_DOTS:
                rows = few[group[few] == number]
                alpha *= 0.3 if faded else 1
                across *= 0.7 if totals[number] > 300 else 1
                dots = (self.x[rows], self.y[rows], marker, across)
                layers.append(Dots(*dots, ink=ink, alpha=alpha, label=label))
            else:
                opacity = _opacity(counts[number].reshape(shape), 0.3 if faded else 1)
                layers.append(Density(opacity, x_range, y_range, ink=ink, label=label))
            yield
        return replace(self.axes, layers=[*layers, *self.axes.layers])


def _opacity(counts: np.ndarray, strength: float) -> np.ndarray:
    """Logarithmic, and starting high enough that a lone star shows."""
    level = np.log(np.maximum(counts, 1), dtype=np.float32) / np.log(max(counts.max(), 4))
    return np.where(counts > 0, 255 * strength * (0.25 + 0.7 * level), 0).astype(np.uint8)


def project(
    diagram: Diagram, rows: Mapping[str, np.ndarray], shown: np.ndarray | None = None
) -> Steps[Cloud]:
    """Place rows in a diagram; ``shown`` are the row numbers that pass a filter."""
    y_name, y_label = diagram.y, diagram.y_label
    if diagram.paper_y in rows and "log_bf" in rows:
        judged = rows["flag_TTS"] >= 0
        if judged.any() and np.isnan(rows["log_bf"][judged.argmax()]):
            y_name, y_label = diagram.paper_y, f"{diagram.paper_y} (Å)"
    columns = []
    for name in (diagram.x, y_name, "flag_TTS", "flag_CTTS"):
        yield
        columns.append(rows.get(name, np.empty(0)))
    count = min(map(len, columns))
    x, y, kind = np.empty(count, "f4"), np.empty(count, "f4"), np.empty(count, "i1")
    passes = np.full(count, shown is None)
    if shown is not None:
        for part in _slices(len(shown)):
            passes[shown[part][shown[part] < count]] = True
            yield
    ends = []
    for part in _slices(count):
        x[part], y[part] = columns[0][part], diagram.y_scale(columns[1][part])
        candidate = (columns[2][part] == 1).view("i1")
        kind[part] = np.where(passes[part], candidate + (candidate & (columns[3][part] == 1)), -1)
        placed = np.isfinite(x[part] + y[part])
        if placed.any():
            ends.append([(v.min(), v.max()) for v in (x[part][placed], y[part][placed])])
        yield
    if not ends:
        return Cloud(x, y, kind, Panel(message=diagram.absent))
    x_ends, y_ends = np.swapaxes(ends, 0, 1)
    ticks = diagram.y_scale(np.array(diagram.y_ticks, float)).tolist()
    nothing = Curve(np.empty(0), np.empty(0), ink="muted")
    axes = Panel(
        x_range=diagram.x_range or _around(x_ends)[::-1],
        y_range=diagram.y_range or _around(y_ends),
        layers=[diagram.boundary() if diagram.boundary else nothing],
        x_label=diagram.x_label,
        y_label=y_label,
        y_ticks=[
            (at, f"{v:g}".replace("-", "−")) for at, v in zip(ticks, diagram.y_ticks, strict=True)
        ],
    )
    return Cloud(x, y, kind, axes)


def _around(ends: np.ndarray) -> Range:
    low, high = float(ends.min()), float(ends.max())
    margin = max(0.05 * (high - low), 0.05)
    return low - margin, high + margin
