import pytest

from spectt.gui.theme import apply_theme


@pytest.fixture(autouse=True)
def light_theme(qapp):
    apply_theme("light")
