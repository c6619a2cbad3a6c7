"""A project of format version 1 keeps opening. Never make version1.spectt.gz again.

It holds three simulated spectra, analysed by the paper's model, and an empty file.
"""

import gzip
from pathlib import Path

import pytest

from spectt.project import Project, Verdict
from spectt.project.merge import merge_into
from tests.batch.helpers import run, survey


@pytest.fixture
def old(tmp_path):
    packed = Path(__file__).with_name("version1.spectt.gz").read_bytes()
    (tmp_path / "old.spectt").write_bytes(gzip.decompress(packed))
    with Project(tmp_path / "old.spectt") as project:
        yield project


def test_it_gives_back_what_was_saved(old):
    table = next(old.chunks())
    assert table["Teff"][:3] == pytest.approx([3768.1326, 3693.5137, 3596.8235])
    assert table["status"].tolist() == [0, 0, 0, 3]
    assert table["flag_TTS"].tolist() == [1, 0, 0, -1]
    assert table["gaia_source_id"][0] == 2584290278794471937
    assert table["verdict"].tolist() == ["accept", "reject", "", ""]
    assert (table["note"][0], table["tts_class"][0]) == ('光谱, "clear" Li', "WTTS")
    assert old.spectrum(0).id.hex() == "7ab3f4dcc010c15de3e44cd0610717dd"
    assert (old.model, old.prior) == ("paper", 0.002)


def test_work_can_go_on_in_it(old, tmp_path):
    run(old, survey(tmp_path / "more", [4]))
    old.record(4, Verdict("unsure"))
    table = old.columns()
    assert table["verdict"].tolist() == ["accept", "reject", "", "", "unsure"]
    assert table["flag_TTS"][[0, 4]].tolist() == [1, 0]


def test_a_merge_leaves_its_results_as_they_were(old, tmp_path):
    before = old.columns()["Teff"][:3].tolist()
    with Project(tmp_path / "new.spectt", create=True) as new:
        run(new, survey(tmp_path / "more", [4]), model="refined")
    merge_into(old, [new.path])
    assert len(old) == 5
    assert old.columns()["Teff"][:3].tolist() == before
