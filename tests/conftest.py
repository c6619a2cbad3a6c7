import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real spectra."""
    folder = os.environ.get("SPECTT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SPECTT_DATA does not name the folder of real spectra")
    return Path(folder).resolve()
