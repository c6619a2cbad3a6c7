"""Learning from verdicts without leaving the window."""

from spectt.batch import Batch
from spectt.io import lamost
from spectt.project import Project, Verdict
from tests.training.test_retrain import PRIOR, candidate


def test_too_few_verdicts_are_explained(app):
    app.press("A", "R")
    app.menu("retrain")
    assert "1 accepted and 1 rejected" in app.banner


def test_old_is_shown_against_new_and_adopting_reranks_the_queue(launch, tmp_path):
    (tmp_path / "spectra").mkdir()
    for number in range(100):
        lamost.write(tmp_path / "spectra" / f"{number}.fits", candidate(number))
    with Project(tmp_path / "survey.spectt", create=True) as project:
        Batch(project, [tmp_path / "spectra"], prior=PRIOR, workers=1).run()
        number = project.columns(["obsid"])["obsid"] - 1
        for odd, verdict in enumerate(("accept", "reject")):
            project.record(((number < 80) & (number % 2 == odd)).nonzero()[0], Verdict(verdict))
    app = launch(tmp_path / "survey.spectt")
    assert len(app.browser.listing.order) > 95

    app.menu("retrain")
    assert "The new model is better" in app.dialog().text.text()
    assert app.session.model == "refined"
    app.choose("Adopt")
    app.until(lambda: app.browser.listing.query.unvetted)
    queue = number[app.browser.listing.order]
    assert queue.min() >= 80
    assert (queue % 2 == 0).sum() >= 9
    assert (queue % 2 == 1).sum() <= 2
    with Project(tmp_path / "survey.spectt") as project:
        assert "retrained" in project.model
        assert len(project.verdicts()) == 80
