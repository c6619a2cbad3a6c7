"""A result in words and two small histograms, for the window's card and the figures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from spectt.columns import CAUTION_TEXT, Caution, error_name
from spectt.figures.scene import Boxes, Curve, Panel, Range
from spectt.result import Result

_BINS = 25
_STATUS = {"out_of_range": "Out of range", "unusable": "Unusable", "error": "Not read"}

#: The evidence (log10 Bayes factor) that fills its bar.
_DECISIVE = 5.0


def with_error(values: Mapping[str, Any], name: str, unit: str = "Å") -> str:
    """Return a column as "0.52 ± 0.04 Å", to the digits that its error supports."""
    value, error = values.get(name), values.get(error_name(name))
    if value is None:
        return "not measured"
    finest = 2 if unit == "Å" else 0
    digits = finest
    if error and math.isfinite(error):
        digits = min(max(1 - math.floor(math.log10(error)), 0), finest)
    spread = "" if error is None else f" ± {max(error, 10**-digits):.{digits}f}"
    return f"{value:z.{digits}f}{spread} {unit}".replace("-", "−")


def probability(p: float) -> str:
    """Return a probability in a form that never claims certainty."""
    if p < 0.001:
        return "< 0.001"
    if p > 0.999:
        return "> 0.999"
    return f"{p:.2f}" if 0.01 <= p <= 0.99 else f"{p:.3f}"


def star_name(values: Mapping[str, Any]) -> str:
    """Return the star's designation, or else its file's name."""
    return str(values.get("designation") or PurePath(values.get("file") or "Spectrum").name)


def judgement(values: Mapping[str, Any]) -> tuple[str, str]:
    """Return the model's call in a few words, and its ink."""
    if values["status"] != "ok":
        return _STATUS[values["status"]], "warning"
    if values.get("flag_TTS"):
        kinds: dict[Any, tuple[str, str]] = {
            1: ("CTTS candidate", "ctts"),
            0: ("WTTS candidate", "candidate"),
        }
        return kinds.get(values.get("flag_CTTS"), ("TTS candidate", "candidate"))
    return "Not judged" if values.get("flag_TTS") is None else "Not a candidate", "muted"


@dataclass(frozen=True)
class Evidence:
    """One reason for or against; ``share`` is its bar's signed length, from -1 to 1."""

    label: str
    text: str
    share: float
    ink: str


@dataclass(frozen=True, eq=False)
class Summary:
    """All that the card says. A part that does not apply is empty."""

    name: str
    temperature: str
    spectral_type: str
    call: str
    call_ink: str
    probability: str
    interval: str
    message: str
    histograms: tuple[Panel, ...]
    evidence: tuple[Evidence, ...]
    warnings: tuple[str, ...]
    facts: tuple[str, ...]

    def text(self) -> str:
        """Return the card as plain text."""
        lines = (
            self.name,
            f"{self.temperature} {self.spectral_type}".strip(),
            f"{self.call} {self.probability}".strip(),
            self.interval,
            self.message,
            *(f"{item.label}: {item.text}" for item in self.evidence),
            *self.warnings,
            *self.facts,
        )
        return "\n".join(filter(None, lines))


def summarise(result: Result) -> Summary:
    """Put a result into words."""
    call, ink = judgement(result.values)
    measured = result.Teff is not None
    return Summary(
        name=star_name(result.values),
        temperature=with_error(result.values, "Teff", "K") if measured else "No temperature",
        spectral_type=result.SpT or "",
        call=call,
        call_ink=ink,
        probability="" if result.p is None else f"p {_relation(result.p)}",
        interval=_interval(result),
        message=_sentence(result.message or ""),
        histograms=tuple(_histograms(result, ink)),
        evidence=tuple(_evidence(label, value) for label, value in result.evidence.items()),
        warnings=tuple(CAUTION_TEXT[Caution[name]] for name in result.warnings),
        facts=tuple(_facts(result)),
    )


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * text[-1:].isalnum()


def _relation(p: float) -> str:
    text = probability(p)
    return text if text[0] in "<>" else f"= {text}"


def _interval(result: Result) -> str:
    parts = []
    if result.lo_p is not None and result.up_p is not None:
        low, high = probability(result.lo_p), probability(result.up_p)
        parts.append(f"interval {low} to {high}" if low != high else f"whole interval {low}")
    if result.p is not None and result.p_thr is not None:
        parts.append(f"threshold {result.p_thr:.2g}")
    return ", ".join(parts)


def _evidence(label: str, value: float) -> Evidence:
    strength = abs(value)
    if strength < 0.05:
        return Evidence(label, "neutral", 0.0, "muted")
    factor = f"{float(f'{10**strength:.2g}'):g}" if strength < 3 else f"10{_power(strength)}"
    side, ink = ("for", "accept") if value > 0 else ("against", "reject")
    return Evidence(label, f"{factor}× {side}", max(-1.0, min(value / _DECISIVE, 1.0)), ink)


def _power(exponent: float) -> str:
    return f"{exponent:.0f}".translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _facts(result: Result) -> list[str]:
    measured = []
    if result.snr is not None:
        measured.append(f"S/N {result.snr:.0f}")
    if result.RV is not None:
        measured.append("RV " + with_error(result.values, "RV", "km/s"))
    facts = [", ".join(measured)] if measured else []
    if result.p is not None and result.log_bf is None and result.n_gLiI is not None:
        # The paper's rule asks for this as well as for the probability.
        facts.append(f"Li recovered in {result.n_gLiI} of 300 draws")
    if result.status != "error":
        facts.append(f"Read as: {result.assumptions or 'wavelengths in vacuum Å'}")
    return facts


def _histograms(result: Result, ink: str) -> list[Panel]:
    panels = []
    teffs = result.detail.teff_draws[np.isfinite(result.detail.teff_draws)]
    if result.Teff is not None and len(teffs):
        reach = max(3.5 * (result.e_Teff or 0), 3.5 * float(teffs.std()), 50)
        limits = (round(result.Teff - reach, -1), round(result.Teff + reach, -1))
        panel = _histogram("Teff draws", teffs, limits, result.Teff, "muted")
        # The quoted error may hold the model's own, and so be wider than the draws of the noise.
        quoted = result.Teff + (result.e_Teff or 0) * np.array([[-1, 1]])
        panels.append(
            replace(panel, layers=(Boxes(quoted, ink="muted", alpha=0.15), *panel.layers))
        )
    if result.p is not None and len(result.detail.p_draws):
        panels.append(_histogram("p draws", result.detail.p_draws, (0, 1), result.p_thr, ink))
    return panels


def _histogram(title: str, draws: np.ndarray, limits: Range, mark: float | None, ink: str) -> Panel:
    edges = np.linspace(*limits, _BINS + 1)
    counts = np.bincount(np.searchsorted(edges[1:-1], draws), minlength=_BINS)
    bars = Boxes(
        np.column_stack((edges[:-1], edges[1:]))[counts > 0],
        np.column_stack((np.zeros(_BINS), counts / counts.max()))[counts > 0],
        ink=ink,
        alpha=0.65,
    )
    rule = Curve(np.full(2, mark, float), np.array([0, 1.1]), ink="text", dashed=True, alpha=0.7)
    return Panel(title, limits, (0, 1.1), (bars, rule))
