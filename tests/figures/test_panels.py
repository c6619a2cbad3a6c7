import subprocess
import sys
from dataclasses import fields
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from spectt.figures.palette import DARK, LIGHT
from spectt.figures.panels import View
from spectt.figures.scene import SMOOTHING, Curve, Dots, ViewOptions, place_names
from spectt.figures.summary import probability, summarise, with_error
from spectt.figures.traces import merged, smooth
from spectt.lines import LINES, LITHIUM, SPEED_OF_LIGHT
from tests.figures.samples import SHIFT, star, with_pixels


def data_of(panel):
    return next(x for x in panel.layers if isinstance(x, Curve) and x.ink == "data")


@pytest.mark.parametrize(("rest", "shift"), [(True, 1.0), (False, SHIFT)])
def test_data_fits_and_names_share_one_frame(rest, shift):
    panel = View(star(), ViewOptions(rest_frame=rest)).lithium()
    dips = [x for x in panel.layers if isinstance(x, Curve) and (x.label or x.ink == "data")]
    assert len(dips) == 3
    for curve in dips:
        assert curve.x[np.nanargmin(curve.y)] == pytest.approx(LITHIUM * shift, abs=0.8)
    names = {name.text: name.x for name in panel.names}
    assert names["Li I 6708"] == pytest.approx(LITHIUM * shift)
    nebular = LINES["[S II] 6716"].wavelength * (1 - 100 / SPEED_OF_LIGHT)
    assert names["[S II] 6716"] == pytest.approx(nebular * shift / SHIFT)


def test_without_a_velocity_the_axis_does_not_claim_the_rest_frame():
    assert View(star(RV=None)).overview().x_label.startswith("Observed")


def test_unsmoothed_pixels_are_the_measured_ones():
    result = star()
    np.testing.assert_array_equal(data_of(View(result).overview()).y, result.detail.flux)


@given(
    st.sampled_from([3900.0, 5500.0, 6560.0, 6690.0, 6730.0, 7100.0]),
    st.sampled_from([1e6, -1e6]),
    st.sampled_from(SMOOTHING),
)
def test_one_bad_pixel_moves_no_y_range(where, value, smoothing):
    options = ViewOptions(smoothing=smoothing)
    spoilt = with_pixels(star(), (where, where * 1.00023), value)
    assert (spoilt.detail.flux == value).sum() == 1
    for clean, other in zip(
        View(star(), options).panels(), View(spoilt, options).panels(), strict=True
    ):
        assert other.y_range == pytest.approx(clean.y_range, abs=0.25 * np.ptp(clean.y_range))


def test_a_spike_is_marked_in_view_and_never_smoothed_into_a_line():
    result = with_pixels(star(), (6690, 6691.5), 500.0, spike=True)
    panel = View(result, ViewOptions(smoothing=2)).lithium()
    (mark,) = (layer for layer in panel.layers if isinstance(layer, Dots))
    assert mark.x == pytest.approx([6690.75], abs=0.8)
    assert panel.y_range[0] < mark.y[0] < panel.y_range[1]
    assert np.nanmax(data_of(panel).y) < 1.1


def test_smoothing_is_a_gaussian_that_keeps_gaps_and_shrinks_errors():
    values = np.random.default_rng(0).normal(size=20000)
    expected = gaussian_filter1d(values, 4)
    np.testing.assert_allclose(smooth(values, 4)[20:-20], expected[20:-20], atol=2e-3)
    assert smooth(np.ones(99), 4, errors=True)[50] == pytest.approx(expected.std(), rel=0.05)
    gapped = np.array([np.nan, 2, 2, np.nan, np.nan, 2])
    np.testing.assert_allclose(smooth(gapped, 8), gapped)


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9)), min_size=1))
def test_merged_spans_cover_the_same_ground_once(spans):
    union = merged(np.array([(start, start + length) for start, length in spans]))
    covered = [x for start, end in union for x in range(start, end)]
    assert covered == sorted({start + x for start, length in spans for x in range(length)})


def test_an_epoch_is_scaled_to_the_star_and_put_in_its_own_rest_frame():
    other = star(RV=0.0, mjd=58000.0)
    other.detail.flux[:] *= 7
    panel = View(star(), epochs=[other]).overview()
    (epoch,) = (layer for layer in panel.layers if layer.label == "MJD 58000")
    assert np.median(epoch.y) == pytest.approx(np.median(data_of(panel).y), rel=0.01)
    assert epoch.x[epoch.y.argmax()] == pytest.approx(6564.61 * SHIFT, abs=0.8)


@given(st.integers(150, 2500))
def test_names_never_touch_and_the_two_lines_that_matter_always_show(width):
    panel = View(star()).overview()
    placed = place_names(panel, panel.x_range, width, lambda text: 7.0 * len(text))
    assert {"Hα", "Li I 6708"} <= {name.text for name, _, _ in placed}
    for (a, x, row), (b, y, other_row) in combinations(placed, 2):
        assert row != other_row or abs(x - y) >= 3.5 * (len(a.text) + len(b.text))


def test_the_card_in_words():
    summary = summarise(star(warnings=("nebular_lines",), assumptions="air frame (assumed)"))
    assert summary.text().splitlines() == [
        "J0540+0817",
        "3422 ± 61 K M3",
        "WTTS candidate p = 0.97",
        "interval 0.91 to > 0.999, threshold 0.5",
        "Lithium: 10⁴× for",
        "Gravity: 10× against",
        "Nebular [N II] or [S II] lines: part of H-alpha may not be the star's.",
        "S/N 50, RV 150 ± 4 km/s",
        "Read as: air frame (assumed)",
    ]


def test_the_papers_card_shows_why_a_probable_star_is_no_candidate():
    text = summarise(star(flag_TTS=0, log_bf=None, n_gLiI=201)).text()
    assert "Not a candidate p = 0.97" in text
    assert "201 of 300" in text


def test_numbers_never_claim_more_than_is_known():
    assert [probability(p) for p in (0, 0.004, 0.996, 1)] == [
        "< 0.001",
        "0.004",
        "0.996",
        "> 0.999",
    ]
    assert with_error({"gHa": -61.234, "e_gHa": 12.3}, "gHa") == "−61 ± 12 Å"
    assert with_error({"gHa": -0.001, "e_gHa": 0.001}, "gHa") == "0.00 ± 0.01 Å"
    assert with_error({"gHa": None}, "gHa") == "not measured"


def linear(code):
    rgb = np.array(list(bytes.fromhex(code[1:]))) / 255
    return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])
def test_inks_of_text_have_the_contrast_that_wcag_asks(theme):
    def luminance(ink):
        return linear(theme[ink]) @ (0.2126, 0.7152, 0.0722) + 0.05

    fills = {"window", "surface", "border", "accent", "feature", "continuum", "fit"}
    for ink in {field.name for field in fields(theme)} - fills:
        ratio = luminance(ink) / luminance("surface")
        assert max(ratio, 1 / ratio) >= 4.5, ink


def test_laying_out_panels_needs_neither_matplotlib_nor_qt():
    code = (
        "import sys, spectt.figures, spectt.figures.panels, spectt.figures.population;"
        "print([m for m in ('matplotlib', 'PySide6', 'numba', 'astropy') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
