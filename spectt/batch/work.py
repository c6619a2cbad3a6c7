"""What a worker does with a list of files, in this process, in another, or on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from spectt.batch.items import Item
from spectt.columns import Rows, Status, blank_rows
from spectt.errors import ModelError, ReadError
from spectt.io import AmbiguousInput, NotASpectrum, ReadOptions
from spectt.project import chunks, pixels
from spectt.project.files import RETRY, Findings
from spectt.project.locations import Location, read_location
from spectt.spectrum import Spectrum

if TYPE_CHECKING:
    from spectt.inference import Model

#: Spectra are analysed once they hold this many pixels: about 32 of LAMOST's.
_PIXELS_TOGETHER = 32 * 3750


@dataclass(frozen=True)
class Job:
    """The settings of a batch. ``model_hash`` guards against a worker with another model."""

    model: "str | Model"
    model_hash: str
    prior: float
    all_indices: bool
    options: tuple[ReadOptions, ...]
    keep_pixels: bool


def load(job: Job) -> "Model":
    """Return the job's model."""
    from spectt.inference import load_model

    model = load_model(job.model)
    if model.hash != job.model_hash:
        raise ModelError(
            f"{model.name}: a worker has another version of this model. Install the same SpecTT "
            "on every machine, and leave a model unchanged while it is in use."
        )
    return model


def process(job: Job, items: Sequence[Item]) -> Findings:
    """Read and analyse files. One that fails becomes a row that names the cause."""
    model = load(job)
    files = []
    owners: list[Item] = []
    failures: dict[int, Exception] = {}
    waiting: dict[int, Spectrum] = {}
    analysed: list[tuple[list[int], Rows]] = []
    kept: list[pixels.Pixels] = []

    def analyse(spectra: dict[int, Spectrum]) -> None:
        from spectt.analysis import analyse_many

        attempts = [list(spectra)]
        while attempts:
            places = attempts.pop(0)
            group = [spectra[place] for place in places]
            try:
                rows = analyse_many(group, model, job.prior, job.all_indices)
            except Exception as error:  # One spectrum must not cost the survey its run.
                if len(places) == 1:
                    failures[places[0]] = error
                else:
                    attempts += [[place] for place in places]
                continue
            analysed.append((places, rows | chunks.pack_ids(one.id for one in group)))
            if job.keep_pixels:
                kept.extend(pixels.pack(group[i]) for i in np.flatnonzero(rows["flag_TTS"] == 1))

    held = 0
    for item in items:
        first = len(owners)
        try:
            spectra = _read(job, item)
        except Exception as error:
            failures[first] = error
            owners.append(item)
        else:
            waiting.update(enumerate(spectra, first))
            owners += [item] * len(spectra)
            held += sum(len(spectrum.flux) for spectrum in spectra)
        files.append((item.location.file, item.stamp, len(owners) - first))
        if held >= _PIXELS_TOGETHER:
            analyse(waiting)
            waiting, held = {}, 0
    if waiting:
        analyse(waiting)
    rows = _rows(job, owners, failures)
    if analysed:
        places = np.concatenate([places for places, _ in analysed])
        for name in analysed[0][1].keys() - {"file"}:
            rows[name][places] = np.concatenate([values[name] for _, values in analysed])
    unlucky = {owners[row].location.file for row, error in failures.items() if _may_pass(error)}
    failures.clear()  # Their tracebacks lead back here, and would keep the whole chunk alive.
    return Findings([(f, RETRY if f in unlucky else stamp, n) for f, stamp, n in files], rows, kept)


def failed(job: Job, item: Item, cause: str) -> Findings:
    """Return an error row for a file, which the next run will try again."""
    return Findings([(item.location.file, RETRY, 1)], _rows(job, [item], {0: ReadError(cause)}), [])


def _read(job: Job, item: Item) -> list[Spectrum]:
    if item.problem:
        raise ReadError(item.problem)
    if item.problem is not None:
        return []
    try:
        return read_location(item.location, job.options[item.options], item.content)
    except NotASpectrum:
        if item.named:
            raise
        return []


def _may_pass(error: Exception) -> bool:
    """Tell a failure that depends on the moment from one that lies in the file."""
    system = getattr(error.__context__, "errno", None) is not None
    return system or isinstance(error, NotASpectrum) or not isinstance(error, ReadError)


def _rows(job: Job, owners: list[Item], failures: dict[int, Exception]) -> Rows:
    """Return rows that hold the locations and the failures, and nothing else yet."""
    count = len(owners)
    rows = blank_rows(count, job.all_indices)
    rows |= {name: column.blank(count) for name, column in chunks.PRIVATE.items()}
    for name, values in zip(Location._fields, zip(*(item.location for item in owners))):  # noqa: B905
        rows[name][:] = values
    rows["options"][:] = [item.options for item in owners]
    rows["live"][:] = rows["predicted"][:] = 1
    rows["all_indices"][:] = job.all_indices
    for row, error in failures.items():
        rows["status"][row] = Status.error
        if isinstance(error, ReadError):
            rows["message"][row] = str(error).removeprefix(f"{rows['file'][row]}: ")
        else:
            rows["message"][row] = f"SpecTT failed on this file ({error!r}); please report it"
        if isinstance(error, AmbiguousInput):
            rows["needs_option"][row], rows["choices"][row] = error.option, "|".join(error.choices)
    return rows
