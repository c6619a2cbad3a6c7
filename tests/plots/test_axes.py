import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectt.gui.plots.axes import round_ticks


@given(start=st.floats(-9000, 9000), width=st.floats(0.01, 6000), most=st.integers(5, 20))
def test_ticks_are_even_within_the_range_and_say_their_value(start, width, most):
    values, texts = zip(*round_ticks((start + width, start), most), strict=True)
    assert 2 <= len(values) <= most + 1
    assert start - 1e-9 <= values[0] < values[-1] <= start + width + 1e-9
    assert np.diff(values) == pytest.approx(values[1] - values[0])
    assert [float(text.replace("−", "-")) for text in texts] == pytest.approx(values, abs=1e-9)
