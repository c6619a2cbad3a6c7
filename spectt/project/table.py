"""The result table as users see it, put together from the layers and the verdicts."""

from collections.abc import Iterable, Mapping
from sqlite3 import Connection

import numpy as np

from spectt.columns import CATALOGUE, EXTRA_INDICES, VETTING, Rows, Status, analysis_columns
from spectt.project import chunks, predictions
from spectt.project.chunks import JOINED, LOCATIONS, MEASUREMENTS
from spectt.project.database import get_setting
from spectt.project.files import IDS, LOCATION_NAMES, MEASUREMENT_NAMES
from spectt.project.verdicts import Standing

JOINED_NAMES = tuple(column.name for column in CATALOGUE)
VETTING_NAMES = tuple(column.name for column in VETTING)

#: The columns that a joined catalogue can change, with those that decide the change.
_OVERLAID = ("gaia_source_id", "p", "log_bf", "p_thr", "flag_TTS", "flag_CTTS", "flag_gCTTS")

_NOT_PREDICTED = "Not yet analysed with this model. Analyse the file again."


def layer_of(connection: Connection, name: str) -> int:
    """Return the layer that holds a column."""
    if name in predictions.NAMES:
        return get_setting(connection, "layer", 0)
    if name in JOINED_NAMES:
        return JOINED
    return LOCATIONS if name in LOCATION_NAMES else MEASUREMENTS


def names(connection: Connection) -> tuple[str, ...]:
    """Return the names of the table's columns, in order."""
    first_extra = EXTRA_INDICES[0].name
    query = "SELECT 1 FROM chunks WHERE layer = ? AND name = ? LIMIT 1"
    extra = connection.execute(query, (MEASUREMENTS, first_extra)).fetchone() is not None
    return (*(column.name for column in analysis_columns(extra)), *JOINED_NAMES, *VETTING_NAMES)


def with_standing(
    connection: Connection, rows: np.ndarray, standings: Mapping[bytes, Standing]
) -> dict[int, Standing]:
    """Return the standings of those rows that have one, by place in ``rows``."""
    if not standings:
        return {}
    ids = chunks.read(connection, LOCATIONS, IDS, rows)
    # A table of the leading bits sifts two million rows far faster than a search for each.
    sieve = np.zeros(1 << 20, bool)
    sieve[chunks.pack_ids(standings)["id_high"] >> 44] = True
    places = np.flatnonzero(sieve[ids["id_high"] >> 44])
    spectra = chunks.unpack_ids({name: half[places] for name, half in ids.items()})
    pairs = zip(places.tolist(), spectra, strict=True)
    return {place: standings[spectrum] for place, spectrum in pairs if spectrum in standings}


def read(
    connection: Connection,
    wanted: Iterable[str],
    rows: np.ndarray,
    standings: Mapping[bytes, Standing],
) -> Rows:
    """Return some rows of the table's columns."""
    wanted = list(wanted)
    if unknown := set(wanted) - set(chunks.DECLARED):
        raise KeyError(f"no such column: {', '.join(sorted(unknown))}")
    needed = set(wanted)
    overlaid = needed & set(_OVERLAID) and get_setting(connection, "joined")
    if overlaid:
        needed.update(_OVERLAID)
    if needed & {"status", "message"}:
        needed.update(("status", "predicted"))
    values: Rows = {}
    for group in (LOCATION_NAMES, MEASUREMENT_NAMES, predictions.NAMES, JOINED_NAMES):
        values |= chunks.read(connection, layer_of(connection, group[0]), needed & {*group}, rows)
    if "status" in values:
        waiting = values["predicted"] == 0
        values["status"][waiting] = Status.error
        if "message" in values:
            values["message"][waiting] = _NOT_PREDICTED
    if overlaid:
        from spectt.project.catalogue import overlay

        joined = chunks.read(connection, JOINED, ("gaia_source_id", "p_thr_d"), rows)
        values |= overlay(values, joined)
    vetting = {name: chunks.DECLARED[name].blank(len(rows)) for name in needed & {*VETTING_NAMES}}
    if vetting or "flag_CTTS" in needed:
        for place, standing in with_standing(connection, rows, standings).items():
            for name, column in vetting.items():
                column[place] = getattr(standing.verdict, name)
            if standing.verdict.tts_class and "flag_CTTS" in needed:
                values["flag_CTTS"][place] = standing.verdict.tts_class == "CTTS"
    values |= vetting
    return {name: values[name] for name in wanted}
