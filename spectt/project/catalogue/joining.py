"""Joining catalogues to spectra."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from spectt.columns import CATALOGUE, COLUMNS, Rows
from spectt.project import chunks, table
from spectt.project.catalogue import derived, gaia, sky
from spectt.project.catalogue.matching import BY_GAIA, BY_OBSID, KEYS, Matcher
from spectt.project.catalogue.reader import Catalogue, Paths, open_catalogue

if TYPE_CHECKING:
    from spectt.project.store import Project

Progress = Callable[[int], object]

_DERIVED = ("M_RP", "flag_GaiaCMD", "flag_cuts", "p_thr_d")
_COPIED = tuple(column.name for column in CATALOGUE if column.name not in _DERIVED)
# A value comes from the same entry as its error.
_FOLLOWS = {"e_parallax": "parallax", "flag_zpt": "parallax", "e_Teff_cat": "Teff_cat"}


@dataclass(frozen=True)
class Match:
    """How many of the spectra one catalogue matched, and what it gave them."""

    path: Path
    entries: int
    spectra: int
    by_obsid: int
    by_gaia: int
    by_position: int
    columns: tuple[str, ...]
    raw_parallaxes: int
    gaia_ids_only: bool

    @property
    def matched(self) -> int:
        """The number of spectra that have an entry."""
        return self.by_obsid + self.by_gaia + self.by_position

    def __str__(self) -> str:
        text = f"{self.path.name}: {self.matched:,} of {self.spectra:,} spectra matched"
        if not self.matched:
            advice = " It has Gaia ids alone: join LAMOST's catalogue too, or add ra and dec."
            return f"{text} its {self.entries:,} entries.{advice * self.gaia_ids_only}"
        ways = {"obsid": self.by_obsid, "Gaia id": self.by_gaia, "position": self.by_position}
        text += f" ({', '.join(f'{count:,} by {way}' for way, count in ways.items() if count)})"
        text += f", giving {', '.join(self.columns) or 'no column that SpecTT uses'}."
        if self.raw_parallaxes:
            text += f" {self.raw_parallaxes:,} parallaxes are raw (flag_zpt = 0)."
        return text


def look_up(
    spectra: Rows,
    catalogue: Catalogue,
    names: Iterable[str],
    radius: float = sky.RADIUS,
    progress: Progress | None = None,
) -> tuple[Rows, np.ndarray, int]:
    """Return the spectra's values in a catalogue, their `Matcher.score`, and its length.

    Of ``names``, those that no matched entry has are left out.
    """
    matcher, names, length = Matcher(spectra, radius), tuple(names), 0
    found: Rows = {}
    for chunk in catalogue.chunks(None if names else (*KEYS, "pmRA", "pmDE")):
        matched, entries = matcher.improve(chunk)
        values = gaia.completed({field: column[entries] for field, column in chunk.items()})
        for name in values.keys() & names if len(matched) else ():
            if name not in found:
                found[name] = COLUMNS[name].blank(len(matcher.score))
            found[name][matched] = values[name]
        length += len(next(iter(chunk.values())))
        if progress:
            progress(length)
    return (
        {n: found[n] for n in names if n in found and _given(found[n]).any()},
        matcher.score,
        length,
    )


def join(
    rows: Rows, paths: Paths, radius: float = sky.RADIUS, progress: Progress | None = None
) -> tuple[Rows, list[Match]]:
    """Return ``gaia_source_id`` and the catalogues' columns for each row, and a report on each.

    Parameters
    ----------
    rows
        With ``obsid``, ``gaia_source_id``, ``RA`` and ``DEC``, and what earlier joins gave.
    paths
        In any order: those that lead to Gaia ids are joined first. Otherwise a later value
        replaces an earlier one, except that a raw parallax never replaces a corrected one.
    radius
        For matches by position, in arcsec.
    progress
        Is told how many entries of the present catalogue have been read, and may raise to cancel.
    """
    count = len(rows["RA"])
    joined = {name: COLUMNS[name].blank(count) for name in (*_COPIED, "gaia_source_id")}
    for name in joined.keys() & rows.keys():
        joined[name][:] = rows[name]
    spectra, matches = rows | joined, []
    for catalogue in sorted(map(open_catalogue, paths), key=_turn):
        found, score, length = look_up(
            spectra, catalogue, ("gaia_source_id", *_COPIED), radius, progress
        )
        _merge(joined, found)
        ways = (score == BY_OBSID, score == BY_GAIA, (score >= 0) & np.isfinite(score))
        by_obsid, by_gaia, by_position = (int(way.sum()) for way in ways)
        matches.append(
            Match(
                catalogue.path,
                length,
                count,
                by_obsid,
                by_gaia,
                by_position,
                columns=tuple(name for name in found if name not in _FOLLOWS),
                raw_parallaxes=int((found["flag_zpt"] == 0).sum()) if "flag_zpt" in found else 0,
                gaia_ids_only=not catalogue.fields.keys() & {"obsid", "RA"},
            )
        )
    return joined, matches


def attach(
    project: "Project",
    paths: Paths = (),
    progress: Progress | None = None,
    radius: float = sky.RADIUS,
) -> list[Match]:
    """`join` catalogues to a project, and work out the cuts, flags and thresholds that follow.

    Call it after a batch or a change of model too, with no paths. If spectra were added, the
    earlier catalogues that still exist are joined again.
    """
    paths = [str(Path(path).absolute()) for path in paths]
    if not paths and not project.setting("joined"):
        return []
    earlier = [path for path in project.setting("catalogues", []) if path not in paths]
    known, size, numbers = earlier + paths, project.size, project.rows()
    if size > project.setting("joined_size", 0):
        paths = [path for path in earlier if Path(path).is_file()] + paths
    joined, matches = join(project.columns((*KEYS, *_COPIED), numbers), paths, radius, progress)
    rows = joined | project.columns(("snrg", "snrr", "snri", "p", "log_bf", "gLiI"), numbers)
    with project.database.reading() as connection:  # The model's own, which no join has raised.
        rows |= chunks.read(connection, table.layer_of(connection, "p_thr"), ["p_thr"], numbers)
    following = {
        **derived.colour_magnitude(rows),
        "flag_cuts": derived.sample_cuts(rows),
        "p_thr_d": derived.distance_thresholds(rows),
    }
    project.store_joined((joined if paths else {}) | following, numbers)
    project.remember("catalogues", known)
    project.remember("joined_size", size)
    return matches


def _turn(catalogue: Catalogue) -> int:
    if "gaia_source_id" not in catalogue.fields:
        return 2
    return 0 if "obsid" in catalogue.fields else 1 if "RA" in catalogue.fields else 2


def _given(values: np.ndarray) -> np.ndarray:
    return np.isfinite(values) if values.dtype.kind == "f" else values != -1


def _merge(joined: Rows, found: Rows) -> None:
    given = {name: _given(values) for name, values in found.items()}
    if "gaia_source_id" in found:
        # An obsid can overturn a match by position, and then what that gave is another star's.
        old = joined["gaia_source_id"]
        overturned = given["gaia_source_id"] & (old > 0) & (old != found["gaia_source_id"])
        for name in _COPIED:
            joined[name][overturned] = COLUMNS[name].missing
    if "parallax" in found:
        given["parallax"] &= found["flag_zpt"] >= joined["flag_zpt"]
    for name, values in joined.items():
        if (taken := given.get(_FOLLOWS.get(name, name))) is not None:
            values[taken] = found[name][taken] if name in found else COLUMNS[name].missing
