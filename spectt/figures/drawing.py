"""Draws a panel on matplotlib axes."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path

from spectt.figures.palette import LIGHT
from spectt.figures.scene import Boxes, Curve, Density, Dots, Layer, Panel, place_names, vertices

SMALL = 6.5

#: Points for each screen pixel in which the layers give their sizes.
_POINTS = 0.55
_MARKERS = {"dot": "o", "diamond": "D", "cross": "x"}
_CHINESE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")
_STYLE = {
    "font.size": 7.5,
    "axes.linewidth": 0.5,
    "axes.edgecolor": LIGHT.muted,
    "axes.formatter.useoffset": False,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "xtick.major.width": 0.5,
    "ytick.major.width": 0.5,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.3,
    "legend.columnspacing": 1.1,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.45,
    "legend.labelspacing": 0.2,
    "savefig.dpi": 300,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
    # A "$" in a file name or a note is a dollar sign.
    "text.parse_math": False,
}

# matplotlib's settings are global, and the window saves figures from worker threads.
_one_at_a_time = threading.RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Draw in SpecTT's style, whatever the user's matplotlibrc says."""
    installed = set(fontManager.get_font_names())
    family = ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)]
    style = matplotlib.style.context([_STYLE, {"font.family": family}], after_reset=True)
    with _one_at_a_time, style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def text_width(text: str, size: float = SMALL) -> float:
    """Return a text's width in points."""
    face = FontProperties(size=size)
    return float(text_to_path.get_text_width_height_descent(text, face, ismath=False)[0])


def size_in_points(axes: Axes) -> tuple[float, float]:
    """Return the width and height of axes."""
    return axes.bbox.width / axes.figure.dpi * 72, axes.bbox.height / axes.figure.dpi * 72


def draw_panel(axes: Axes, panel: Panel, key_columns: int = 1) -> None:
    """Replace what the axes show. They are kept, since making ticks is most of a page's cost."""
    for artist in (*axes.lines, *axes.collections, *axes.images, *axes.texts, *axes.patches):
        artist.remove()
    if legend := axes.get_legend():
        legend.remove()
    axes.set(xlim=panel.x_range, ylim=panel.y_range, xlabel=panel.x_label, ylabel=panel.y_label)
    axes.axison = bool(panel.layers)
    if panel.y_ticks:
        axes.set_yticks(*zip(*panel.y_ticks, strict=True))
    if not panel.layers:
        axes.text(0.5, 0.5, panel.message, color=LIGHT.muted, ha="center", wrap=True)
    width = size_in_points(axes)[0]
    handles = [_layer(axes, layer, panel, width, z) for z, layer in enumerate(panel.layers)]
    keyed = [
        (h, layer.label) for h, layer in zip(handles, panel.layers, strict=True) if layer.label
    ]
    if keyed:
        axes.legend(
            *zip(*keyed, strict=True), loc="lower right", bbox_to_anchor=(1, 1), ncols=key_columns
        )
    _names(axes, panel, width)


def _layer(axes: Axes, layer: Layer, panel: Panel, width: float, order: int) -> Artist:
    """Draw a layer, and return its handle for the key."""
    ink, z = to_rgba(LIGHT[layer.ink], layer.alpha), order / 100
    match layer:
        case Curve():
            x, y = vertices(layer, panel.x_range, width / _POINTS)
            thickness = layer.width * _POINTS * (0.6 if len(x) > 1000 else 1)
            dashes = (0, (4, 3)) if layer.dashed else "-"
            return axes.plot(x, y, color=ink, lw=thickness, ls=dashes, zorder=z)[0]
        case Dots():
            size = layer.size * _POINTS * (0.75 if layer.marker == "diamond" else 1)
            edge = 0.9 if layer.marker == "cross" else 0
            marker = _MARKERS[layer.marker]
            return axes.plot(layer.x, layer.y, marker, color=ink, ms=size, mew=edge, zorder=z)[0]
        case Boxes():
            y = np.broadcast_to(panel.y_range, layer.x.shape) if layer.y is None else layer.y
            corners = np.stack((layer.x[:, [0, 0, 1, 1]], y[:, [0, 1, 1, 0]]), axis=-1)
            boxes = PolyCollection(list(corners), facecolors=[ink], linewidths=0, zorder=z)
            axes.add_collection(boxes, autolim=False)
        case Density():
            image = np.empty((*layer.opacity.shape, 4))
            image[...], image[..., 3] = ink, layer.opacity / 255
            extent = (*layer.x_range, *layer.y_range)
            axes.imshow(
                image, origin="lower", extent=extent, aspect="auto", interpolation="none", zorder=z
            )
    return Patch(facecolor=to_rgba(ink, min(2.2 * layer.alpha, 0.6)))


def _names(axes: Axes, panel: Panel, width: float) -> None:
    (left, right), (bottom, top) = panel.x_range, panel.y_range
    size = SMALL - 1
    line = 1.3 * size * (top - bottom) / size_in_points(axes)[1]
    placed = place_names(panel, panel.x_range, width, lambda text: text_width(text, size))
    for name, centre, row in placed:
        x, y, ink = (
            left + centre / width * (right - left),
            top - (row + 1.1) * line,
            LIGHT[name.ink],
        )
        axes.text(x, y, name.text, color=ink, size=size, ha="center")
        ends = (y - 0.25 * line, bottom if name.guide else y - 0.65 * line)
        axes.plot(
            (name.x, name.x), ends, color=ink, lw=0.4, alpha=0.35 if name.guide else 1, zorder=0
        )
