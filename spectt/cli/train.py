"""``spectt train``."""

from itertools import count
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from spectt.cli.options import Output, Reading, say
from spectt.errors import SpecTTError

train = App(name="train", help="Fit a model, and save it as a folder that --model can name.")

OptionalOutput = Annotated[Path | None, Parameter(name=["--output", "-o"])]


def _destination(output: Path | None, stem: str) -> Path:
    """Return the folder to save in. One that the user did not name is always a new one."""
    from spectt.inference.bundle import check_destination

    if output is None:
        names = (Path(stem if number == 1 else f"{stem}-{number}") for number in count(1))
        return next(name for name in names if not name.exists())
    check_destination(output)
    return output


def _saved(folder: Path, report: object = "") -> None:
    if report:
        print(report)
    say(f"Wrote {folder}. To use it: spectt classify PATH --model {folder}")


@train.command(sort_key=0)
def tts(
    table: Path | None = None,
    /,
    *,
    label: str | None = None,
    positive: list[str] | None = None,
    only: str | None = None,
    project: Path | None = None,
    adopt: bool = False,
    output: OptionalOutput = None,
) -> None:
    """Fit a T Tauri classifier to a project's verdicts, or to a labelled table.

    Parameters
    ----------
    table
        A table with the columns of the paper's Table 1.
    label
        The table's column that says which rows are T Tauri stars: 1 or 0, or empty to leave out.
    positive
        A label that means a T Tauri star, if the labels are other words. May be repeated.
    only
        COLUMN=VALUE: use only these rows of the table, such as Sample=labeled.
    project
        A project file with verdicts. Its model is retrained, and old is shown against new.
    adopt
        Switch the project to the new model, if that is better, and so re-rank its spectra.
    output
        The new model's folder. By default a new folder, tts-model.
    """
    if project and not (table or label or positive or only):
        _from_verdicts(project, _destination(output, "tts-model"), adopt)
    elif table and label and not (project or adopt):
        from spectt.training.paper.table import train_on_table

        folder = _destination(output, "tts-model")
        _saved(folder, train_on_table(table, label, folder, positive or (), only))
    else:
        raise SpecTTError("Give either --project FILE [--adopt], or TABLE --label COLUMN.")


def _from_verdicts(path: Path, folder: Path, adopt: bool) -> None:
    from spectt.project import Project
    from spectt.training.retrain import retrain_project

    with Project(path) as project:
        retrained = retrain_project(project)
        _saved(retrained.save(folder), retrained)
        if adopt and retrained.better:
            project.rejudge(folder.absolute())
            say(f"{path} now uses {folder}.")
        elif adopt:
            say(f"{path} keeps its model, as the new one is not better.")


@train.command(sort_key=1)
def teff(
    spectra: list[Path] | None = None,
    /,
    *,
    labels: Path | None = None,
    label: str | None = None,
    model: str | None = None,
    phoenix: Path | None = None,
    coarse: bool = False,
    output: OptionalOutput = None,
    reading: Reading = Reading(),  # noqa: B008
) -> None:
    """Fit temperatures to your own spectra and references, or to the PHOENIX grid.

    Parameters
    ----------
    spectra
        Files, folders and archives of spectra.
    labels
        A table of their temperatures in K, by file, obsid, Gaia id or position.
    label
        Its column of temperatures. By default teff_ref, or else Teff.
    model
        The model to move onto your scale. By default refined.
    phoenix
        The Göttingen zip file or folder, to follow the paper's recipe instead.
    coarse
        With --phoenix, also run the paper's first, coarse grid search, which takes minutes.
    output
        The new model's folder. By default a new folder, teff-model.
    """
    if phoenix and not (spectra or labels or label or model):
        from spectt.training.paper.recipe import train_on_phoenix

        folder = _destination(output, "teff-model")
        _saved(folder, train_on_phoenix(phoenix, folder, coarse))
    elif spectra and labels and not (phoenix or coarse):
        from spectt.training.retrain import recalibrate_files

        folder = _destination(output, "teff-model")
        retrained = recalibrate_files(spectra, labels, label, model or "refined", reading.options())
        _saved(retrained.save(folder), retrained)
    else:
        raise SpecTTError("Give either SPECTRA --labels TABLE, or --phoenix PATH [--coarse].")


@train.command(sort_key=2)
def paper(*, data: Path, output: Output) -> None:
    """Reproduce the bundled paper model from the reference data.

    Parameters
    ----------
    data
        The folder of reference data.
    output
        The model's folder.
    """
    from spectt.training.paper.bundled import train_paper

    train_paper(data, output)
    _saved(output)


@train.command(sort_key=3)
def refined(*, data: Path, output: Output) -> None:
    """Reproduce the bundled refined model from the reference data.

    Parameters
    ----------
    data
        The folder of reference data.
    output
        The model's folder.
    """
    from spectt.training.refined.bundled import train_refined

    train_refined(data, output)
    _saved(output)


@train.command(sort_key=4)
def basis(*, data: Path, output: Output) -> None:
    """Reproduce the basis of old stars on which every measurement rests.

    Parameters
    ----------
    data
        The folder of reference data.
    output
        The basis' folder. SpecTT reads models/basis; train both models again after changing it.
    """
    from spectt.training.basis import train_basis

    train_basis(data, output)
    say(f"Wrote {output}.")
