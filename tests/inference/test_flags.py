import numpy as np
import pytest

from spectt.inference.flags import candidate_flags, ctts_boundary

NAN = np.nan


def test_the_boundary_has_the_papers_values_and_is_flat_above_its_range():
    np.testing.assert_allclose(ctts_boundary(np.array([3000, 4000])), [-23.0, -6.2], atol=0.05)
    assert ctts_boundary(6000.0) == ctts_boundary(5100.0) != ctts_boundary(5000.0)


@pytest.mark.parametrize(
    ("p", "confirmed", "teff", "halpha", "gaussian", "expected"),
    [
        (0.9, True, 4000, -10, -5, (1, 1, 0)),
        (0.9, True, 3000, -10, -30, (1, 0, 1)),
        (0.1, True, 4000, 10, 10, (1, 0, 0)),
        (0.09, True, 4000, -50, -50, (0, 0, 0)),
        (0.09, True, 4000, NAN, NAN, (0, 0, 0)),
        (0.9, False, 4000, -50, -50, (0, 0, 0)),
        (0.9, True, 4000, -50, NAN, (1, 1, -1)),
        (0.9, True, NAN, -50, -50, (1, -1, -1)),
        (NAN, True, 4000, -50, -50, (-1, -1, -1)),
    ],
)
def test_flags(p, confirmed, teff, halpha, gaussian, expected):
    p, teff, halpha, gaussian = np.array([[p], [teff], [halpha], [gaussian]], "f4")
    rows = {"Teff": teff, "EW_Ha": halpha, "gHa": gaussian}
    flags = candidate_flags(rows, p, 0.1, "EW_Ha", np.array([confirmed]))
    assert tuple(flags[name][0] for name in ("flag_TTS", "flag_CTTS", "flag_gCTTS")) == expected
    np.testing.assert_allclose(flags["p_thr"], 0.1 + 0 * p)
