"""The panels of the vetting view: the whole spectrum, and close-ups of Li, H-alpha and TiO."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from spectt.figures.scene import (
    Boxes,
    Curve,
    Dots,
    Layer,
    Name,
    Panel,
    Range,
    ViewOptions,
    pixel_edges,
)
from spectt.figures.summary import with_error
from spectt.figures.traces import Trace, doppler, merged, middle, smooth
from spectt.lines import HALPHA, LINES, LITHIUM
from spectt.result import LineFit, Result

#: Rest vacuum Å. Li's window takes in He I 6678 and [S II], H-alpha's both [N II] lines.
_LITHIUM = (6670.0, 6746.0)
_HALPHA = (6526.0, 6604.0)
_TITANIUM = (7000.0, 7420.0)
TITANIUM_INDICES = ("L_TiO9b", "L_TiO10b")

_MAJOR = (
    *("Hα", "Li I 6708", "Hβ", "Hγ", "Ca II K", "Mg b", "Na D"),
    *("TiO 7054", "K I 7699", "Na I 8190", "Ca II 8542"),
)
_LINE_INKS = {"nebular": "nebular", "sky": "nebular"}
_LINES = sorted(
    LINES.values(), key=lambda x: ((*_MAJOR, x.name).index(x.name), x.kind in _LINE_INKS)
)
_EPOCH_INKS = ("gaussian", "nebular", "flawed", "continuum")


@dataclass(frozen=True, eq=False)
class View:
    """One result as it is shown, with other epochs of its star behind it."""

    result: Result
    options: ViewOptions = field(default_factory=ViewOptions)
    epochs: Sequence[Result] = ()

    @cached_property
    def trace(self) -> Trace:
        """The pixels as drawn."""
        return Trace.of(self.result, self.options)

    @cached_property
    def coverage(self) -> Range | None:
        """The range of the good pixels; None if there is nothing to draw."""
        good = self.trace.x[np.isfinite(self.trace.flux)]
        return (float(good[0]), float(good[-1])) if len(good) > 1 else None

    def overview(self) -> Panel:
        """Return the whole spectrum."""
        result, options, trace = self.result, self.options, self.trace
        if self.coverage is None:
            return Panel(message="This spectrum has no good pixels to draw.")
        # Round limits keep the axis still from one spectrum to the next.
        step = 100 if self.coverage[1] - self.coverage[0] > 2000 else 10
        x_range = (
            round(self.coverage[0] / step - 0.4) * float(step),
            round(self.coverage[1] / step + 0.6) * float(step),
        )
        y_range = trace.y_range(x_range)
        layers = self._bands(options.bands, labelled=True)
        layers += self._masked(self.coverage, "masked")
        layers += self._epochs(x_range, labelled=True)
        if options.errors:
            layers.append(Curve(trace.x, trace.error, ink="muted", alpha=0.7, label="1σ error"))
        layers += self._template(slice(None), "template")
        layers.append(Curve(trace.x, trace.flux, ink="data", alpha=0.85, pixels=True))
        layers += self._spikes(slice(None), y_range, "spike")
        at_rest = options.rest_frame and result.RV is not None
        return Panel(
            title=f"Smoothed, σ = {options.smoothing} px" if options.smoothing else "",
            x_range=x_range,
            y_range=y_range,
            layers=layers,
            names=self._names(x_range, guides=False),
            x_label=f"{'Rest' if at_rest else 'Observed'} wavelength (vacuum Å)",
            y_label="Relative flux",
            y_range_within=trace.y_range,
        )

    def lithium(self) -> Panel:
        """Return Li 6708 with the fits behind ``EW_Li`` and ``gLiI``."""
        detail = self.result.detail
        fits = self._fits(detail.lithium, "EW_Li", detail.gaussian_lithium, "gLiI")
        return self._close_up("Li", _LITHIUM, self._shown("Lith"), fits)

    def halpha(self) -> Panel:
        """Return H-alpha with the fits behind ``EW_Ha`` and ``gHa``."""
        detail = self.result.detail
        fits = self._fits(detail.halpha, "EW_Ha", detail.gaussian_halpha, "gHa")
        return self._close_up("Hα", _HALPHA, [], fits)

    def titanium(self) -> Panel:
        """Return the TiO bands at 7100 Å with their continuum."""
        names = [name for name in TITANIUM_INDICES if name in self.result.detail.bands.names]
        part = self.trace.within(self._window(_TITANIUM))
        fits = []
        for name in names:
            fits += self.index_marks(name, f"{name} {with_error(self.result.values, name)}")
        return self._close_up("TiO", _TITANIUM, [*self._bands(names), *self._template(part)], fits)

    def panels(self) -> tuple[Panel, Panel, Panel, Panel]:
        """Return the overview and the three close-ups."""
        return self.overview(), self.lithium(), self.halpha(), self.titanium()

    def thumbnails(self) -> tuple[Panel, Panel]:
        """Return Li and H-alpha cut to the line itself, over the photosphere without the line.

        At this size the whole fit would hide the data, and lead the eye.
        """
        detail = self.result.detail
        return (
            self._thumbnail("Li", LITHIUM, detail.lithium),
            self._thumbnail("Hα", HALPHA, detail.halpha),
        )

    def index_at(self, x: float, names: Sequence[str]) -> str | None:
        """Return the one of ``names`` with a band at ``x``: features first, then the narrowest."""
        edges = self._edges
        inside = (edges[..., 0] <= x) & (x <= edges[..., 1])
        known = self.result.detail.bands.names
        found = [
            (band != 1, np.ptp(edges[index, band]), known[index])
            for index, band in np.argwhere(inside)
            if known[index] in names
        ]
        return min(found)[2] if found else None

    def index_marks(self, name: str, label: str = "") -> list[Curve]:
        """Return an index's continuum line, and the mean flux across each of its bands."""
        bands = self.result.detail.bands
        index = bands.names.index(name)
        edges, flux = self._edges[index], bands.flux[index]
        gaps = np.full((3, 1), np.nan)
        levels = np.hstack((flux[:, None], flux[:, None], gaps)).ravel()
        return [
            Curve(edges.mean(1)[::2], flux[::2], ink="gaussian", dashed=True),
            Curve(np.hstack((edges, gaps)).ravel(), levels, 2.0, ink="gaussian", label=label),
        ]

    def read_out(self, x: float, index: str | None) -> str:
        """Return the words for the cursor: the pixel at ``x``, and an index's width."""
        trace, detail = self.trace, self.result.detail
        pixel = int(np.abs(trace.x - x).argmin())
        if detail.spikes[pixel]:
            flux = f"spike of {detail.flux[pixel]:.3g}, left out of the fits"
        elif np.isnan(trace.flux[pixel]):
            flux = "masked"
        else:
            flux = f"{trace.flux[pixel]:.3f} ± {trace.error[pixel]:.3f}"
        text = f"{trace.x[pixel]:.1f} Å   {flux}"
        return f"{text}\n{index}: EW {with_error(self.result.values, index)}" if index else text

    def highlight(self, name: str) -> list[Layer]:
        """Return what singles out one index under the cursor."""
        return [*self._bands([name], strength=1.6), *self.index_marks(name)]

    @cached_property
    def _edges(self) -> np.ndarray:
        return self.result.detail.bands.edges / self.trace.frame

    @cached_property
    def _epoch_traces(self) -> list[Trace]:
        return [Trace.of(epoch, self.options) for epoch in self.epochs]

    def _window(self, rest: Range) -> Range:
        shift = doppler(self.result.RV) / self.trace.frame
        return rest[0] * shift, rest[1] * shift

    def _shown(self, name: str) -> list[Layer]:
        return self._bands([name] if name in self.options.bands else [])

    def _close_up(self, title: str, rest: Range, behind: list[Layer], fits: list[Curve]) -> Panel:
        trace, x_range = self.trace, self._window(rest)
        part = trace.within(x_range)
        x, flux, error = trace.x[part], trace.flux[part], trace.error[part]
        good = np.isfinite(flux)
        if good.sum() < 3:
            return Panel(title, message="No good pixels here" if self.coverage else "")

        def y_range_within(span: Range) -> Range:
            # Band means and Gaussians take spikes in, so only the photosphere fits have a say.
            robust = (fit for fit in fits if fit.ink == "fit")
            shown = (fit.y[(fit.x > span[0]) & (fit.x < span[1])] for fit in robust)
            return trace.y_range(span, *shown)

        y_range = y_range_within(x_range)
        layers = [*behind, *self._masked(x_range), *self._epochs(x_range)]
        if self.options.errors:
            spread = np.column_stack((flux - error, flux + error))
            layers.append(Boxes(pixel_edges(x)[good], spread[good], ink="muted", alpha=0.22))
        layers += [Curve(x, flux, ink="data", pixels=True), *fits, *self._spikes(part, y_range)]
        names = self._names(x_range, guides=True)
        return Panel(title, x_range, y_range, layers, names, y_range_within=y_range_within)

    def _thumbnail(self, title: str, line: float, fit: LineFit | None) -> Panel:
        frame = self.trace.frame
        fits = [Curve(fit.wavelength / frame, fit.continuum, ink="fit")] if fit else []
        centre = Boxes(np.array([self._window((line - 3, line + 3))]), ink="feature", alpha=0.16)
        return self._close_up(title, (line - 26, line + 26), [centre], fits)

    def _fits(
        self, fit: LineFit | None, column: str, gaussian: LineFit | None, gaussian_column: str
    ) -> list[Curve]:
        frame, sigma, values = self.trace.frame, self.options.smoothing, self.result.values
        curves = []
        if fit is not None:
            x = fit.wavelength / frame
            label = f"fit {with_error(values, column)}"
            if values.get(f"l_{column}"):
                label += " (< 3σ)"
            curves.append(Curve(x, smooth(fit.continuum, sigma), ink="fit", dashed=True, alpha=0.8))
            curves.append(Curve(x, smooth(fit.model, sigma), 1.6, ink="fit", label=label))
        if gaussian is not None:
            x, y = gaussian.wavelength / frame, smooth(gaussian.model, sigma)
            # Away from the line it is only the continuum again.
            depth = np.abs(y - smooth(gaussian.continuum, sigma))
            y = np.where(smooth(1.0 * (depth >= 0.01 * depth.max()), 0.5) > 0, y, np.nan)
            label = f"Gaussian {with_error(values, gaussian_column)}"
            curves.append(Curve(x, y, 1.3, dashed=True, ink="gaussian", label=label))
        return curves

    def _template(self, part: slice, label: str = "") -> list[Curve]:
        template = self.result.detail.template[part]
        if not self.options.template or not np.isfinite(template).any():
            return []
        y = smooth(template, self.options.smoothing)
        return [Curve(self.trace.x[part], y, ink="fit", label=label)]

    def _bands(
        self, names: Sequence[str], *, labelled: bool = False, strength: float = 1.0
    ) -> list[Layer]:
        wanted = set(names)
        edges = self._edges[[name in wanted for name in self.result.detail.bands.names]]
        if not len(edges):
            return []
        return [
            Boxes(merged(spans), ink=ink, alpha=0.11 * strength, label=f"{ink} bands" * labelled)
            for ink, spans in (
                ("feature", edges[:, 1]),
                ("continuum", edges[:, ::2].reshape(-1, 2)),
            )
        ]

    @cached_property
    def _gaps(self) -> np.ndarray:
        return self.trace.spans(np.isnan(self.result.detail.flux))

    def _masked(self, x_range: Range, label: str = "") -> list[Layer]:
        spans = self._gaps[(self._gaps[:, 1] > x_range[0]) & (self._gaps[:, 0] < x_range[1])]
        return [Boxes(spans, ink="flawed", alpha=0.2, label=label)] if len(spans) else []

    def _spikes(self, part: slice, y_range: Range, label: str = "") -> list[Layer]:
        detail = self.result.detail
        spikes = detail.spikes[part]
        if not spikes.any():
            return []
        # A spike off the scale is marked at the edge.
        margin = 0.04 * (y_range[1] - y_range[0])
        y = np.clip(detail.flux[part][spikes], y_range[0] + margin, y_range[1] - margin)
        return [Dots(self.trace.x[part][spikes], y, "cross", 6, ink="flawed", label=label)]

    def _epochs(self, x_range: Range, *, labelled: bool = False) -> list[Layer]:
        layers: list[Layer] = []
        for number, (epoch, other) in enumerate(zip(self.epochs, self._epoch_traces, strict=True)):
            part = other.within(x_range)
            x, flux = other.x[part], other.flux[part]
            if not np.isfinite(flux).any():
                continue
            # Scaled where both have pixels: LAMOST's flux calibration differs between nights.
            own = np.interp(x, self.trace.x, self.trace.flux)
            shared = (own > 0) & (flux > 0)
            scale = middle(own[shared] / flux[shared]) or 1.0
            label = f"MJD {epoch.mjd:.0f}" if epoch.mjd else f"epoch {number + 2}"
            ink = _EPOCH_INKS[number % len(_EPOCH_INKS)]
            layers.append(
                Curve(x, flux * scale, ink=ink, alpha=0.75, pixels=True, label=label * labelled)
            )
        return layers

    def _names(self, x_range: Range, *, guides: bool) -> list[Name]:
        # Nebular lines move with the nebula, sky lines not at all, and the rest with the star.
        shifts = {"nebular": doppler(self.result.detail.nebular_velocity), "sky": 1.0}
        star, frame = doppler(self.result.RV), self.trace.frame
        return [
            Name(x, line.name, _LINE_INKS.get(line.kind, "muted"), guides, line.name not in _MAJOR)
            for line in (_LINES if self.options.line_names else ())
            if x_range[0]
            < (x := line.wavelength * shifts.get(line.kind, star) / frame)
            < x_range[1]
        ]
