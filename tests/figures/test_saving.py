import re

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from matplotlib.text import Text

from spectt.cli import run
from spectt.errors import SpecTTError
from spectt.figures import save_pages, save_population, save_spectrum
from spectt.figures.drawing import house_style
from spectt.figures.palette import LIGHT
from spectt.figures.panels import View
from spectt.figures.sheets import SpectrumSheet
from spectt.io import lamost
from spectt.training.simulate import simulate_star
from tests.figures.samples import population, star, with_pixels


def pages(path):
    return len(re.findall(rb"/Type /Page\b(?!s)", path.read_bytes()))


def count(path, ink):
    return (np.abs(imread(path)[..., :3] - to_rgb(LIGHT[ink])).max(2) < 0.17).sum()


def test_a_png_holds_data_and_fits_whatever_the_users_matplotlibrc(tmp_path):
    with matplotlib.rc_context({"text.usetex": True, "savefig.dpi": 10}):
        save_spectrum(star(), tmp_path / "星 1.PNG", card=False)
    assert imread(tmp_path / "星 1.PNG").shape[1] == 7.2 * 300
    assert count(tmp_path / "星 1.PNG", "fit") > 2000
    assert count(tmp_path / "星 1.PNG", "gaussian") > 200


def test_users_text_is_printed_as_typed_and_their_folders_are_not(tmp_path):
    result = star(designation=r"$\oops^$ 星", verdict="reject", reason="noise", note="$x^$ <b>")
    save_spectrum(result, tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    for text in (r"$\oops^$ 星", "Note: $x^$ &lt;b&gt;", "reject, noise", "star.fits"):
        assert text in svg
    assert "private" not in svg


def test_a_page_keeps_nothing_of_the_page_before():
    def words(figure):
        return {text.get_text() for text in figure.findobj(Text) if text.get_visible()}

    with house_style():
        sheet = SpectrumSheet(card=True)
        assert {"fit 0.52 ± 0.04 Å", "3422 ± 61 K"} <= words(sheet.show(View(star())))
        empty = with_pixels(star(Teff=None, status="unusable"), (0, 1e5), np.nan)
        figure = sheet.show(View(empty))
    assert not {"fit 0.52 ± 0.04 Å", "3422 ± 61 K"} & words(figure)
    assert not figure.axes[0].lines


def test_a_cancelled_pdf_leaves_the_earlier_one_and_nothing_else(tmp_path):
    def cancelled():
        yield star()
        raise KeyboardInterrupt

    path = tmp_path / "pages.pdf"
    assert save_pages([star(), star()], path) == pages(path) == 2
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        save_pages(cancelled(), path)
    with pytest.raises(SpecTTError, match="no spectrum"):
        save_pages([], path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "cause"), [("a.jpg", "must end in"), ("no/a.png", "does not exist")]
)
def test_a_bad_name_is_refused_with_its_cause(tmp_path, name, cause):
    with pytest.raises(SpecTTError, match=cause):
        save_spectrum(star(), tmp_path / name)


def test_the_population_figure(tmp_path):
    save_population(population(6000), tmp_path / "a.png", "lithium")
    assert count(tmp_path / "a.png", "candidate") > count(tmp_path / "a.png", "ctts") > 400
    with pytest.raises(SpecTTError, match="Gaia catalogue"):
        save_population(population(30), tmp_path / "b.png", "cmd")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spectra")
    for kind in ("ctts", "wtts", "dwarf"):
        lamost.write(folder / f"{kind}.fits", simulate_star(kind, 3600, snr=100, seed=1))
    (folder / "broken.fits").write_text("<html>")
    return folder


def plot(*arguments):
    return run(["plot", *map(str, arguments)])


def test_the_command_draws_a_lone_spectrum_but_only_a_folders_candidates(folder, tmp_path):
    assert plot(folder / "dwarf.fits", "-o", tmp_path / "a.svg", "--model", "paper") == 0
    assert "Not a candidate" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert plot(folder, "-o", tmp_path / "a.pdf", "--model", "paper") == 0
    assert pages(tmp_path / "a.pdf") == 2


def test_the_command_prints_a_projects_verdicts(folder, tmp_path):
    from spectt.batch import Batch
    from spectt.project import Project, Verdict

    with Project(tmp_path / "a.spectt", create=True) as project:
        Batch(project, [folder], model="paper").run()
        project.record(np.flatnonzero(project.search("wtts.fits")), Verdict("accept", note="fine"))
    assert plot(project.path, "-o", tmp_path / "a.svg", "--which", "accepted") == 0
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "Note: fine" in svg
    assert "wtts.fits" in svg


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("", (), "cannot hold 2 spectra"),
        ("", ("--find", "nowhere"), "no spectra whose file name"),
        ("", ("--bands", "lith,TiO99"), "no index 'tio99'"),
        ("broken.fits", (), "broken.fits"),
        ("absent.fits", (), "absent.fits"),
    ],
)
def test_the_command_names_what_is_wrong(folder, tmp_path, capsys, name, options, cause):
    assert plot(folder / name, "-o", tmp_path / "a.png", "--model", "paper", *options) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_spectrum_with_a_figures_name_is_never_overwritten(folder, tmp_path, capsys):
    path, content = tmp_path / "star.pdf", (folder / "ctts.fits").read_bytes()
    path.write_bytes(content)
    assert plot(path, "-o", path, "--model", "paper") == 1
    assert "would be lost" in capsys.readouterr().err
    assert path.read_bytes() == content
