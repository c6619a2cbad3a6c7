import numpy as np
import pytest

from spectt.figures.population import DIAGRAMS, finish, project
from spectt.figures.scene import Curve, Density
from tests.figures.samples import population


def drawn(key, rows, shown=None, shape=(40, 60)):
    cloud = finish(project(DIAGRAMS[key], rows, shown))
    return finish(cloud.panel(cloud.axes.x_range, cloud.axes.y_range, shape))


def test_a_large_field_is_a_density_with_every_star_and_the_candidates_stay_points():
    rows = population(150_000)
    rows["EW_Li"][-1] = 1.0
    field, weak, classical, _ = drawn("lithium", rows).layers
    assert isinstance(field, Density)
    limits = [sorted(field.y_range), sorted(field.x_range)]
    expected = np.histogram2d(rows["EW_Li"][20:], rows["Teff"][20:], (40, 60), limits)[0]
    np.testing.assert_array_equal(field.opacity > 0, expected[:, ::-1] > 0)
    np.testing.assert_array_equal(weak.x, rows["Teff"][5:20])
    np.testing.assert_array_equal(classical.x, rows["Teff"][:5])
    assert field.label == "field (149,980)"


def test_a_filter_hides_rows_and_missing_values_are_left_out():
    rows = population(100)
    rows["Teff"][6] = np.nan
    labels = [layer.label for layer in drawn("lithium", rows, np.array([50, 7, 6])).layers]
    assert list(filter(None, labels)) == ["field (1)", "WTTS candidates (1)"]


def test_the_ctts_boundary_passes_through_the_papers_values():
    panel = drawn("halpha", population(30))
    (line,) = (layer for layer in panel.layers if isinstance(layer, Curve))
    widths = 2 * np.sinh(np.interp([3000, 4000], line.x, line.y))
    assert widths == pytest.approx([-23.0, -6.2], abs=0.1)


@pytest.mark.parametrize(("log_bf", "width"), [(np.nan, -7.0), (2.0, -50.0)])
def test_each_model_is_plotted_on_the_width_that_it_judges(log_bf, width):
    rows = population(30) | {"Halpha": np.full(30, -7.0), "log_bf": np.full(30, log_bf)}
    assert 2 * np.sinh(finish(project(DIAGRAMS["halpha"], rows)).y[0]) == pytest.approx(width)


def test_without_its_columns_a_diagram_says_what_to_do():
    panel = drawn("cmd", population(30))
    assert not panel.layers
    assert "Gaia catalogue" in panel.message
