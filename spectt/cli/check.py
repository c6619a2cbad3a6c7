"""``spectt check``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from spectt.errors import SpecTTError

if TYPE_CHECKING:
    from spectt.project.catalogue.checks import Agreement, Share


def check(
    project: Path,
    /,
    *,
    young: Sequence[Path] = (),
    old: Sequence[Path] = (),
    teff: Sequence[Path] = (),
    cuts: bool = False,
    radius: float = 2.0,
) -> None:
    """Check a project against lists of young stars, old stars and temperatures.

    A list is any table with obsid, a Gaia id, or ra and dec. Each option may be repeated.

    Parameters
    ----------
    project
        The project file. It is not changed.
    young
        Known young stars: how many are recovered.
    old
        Stars known to be older, such as a cluster's: how many are flagged all the same.
    teff
        Reference temperatures, in a column Teff.
    cuts
        Use only the spectra that pass the paper's sample cuts.
    radius
        For matches by position, in arcsec.
    """
    from spectt.project import Project
    from spectt.project.catalogue import check_catalogues, checks
    from spectt.project.export import Selection, select

    if not 0 < radius <= 60:
        raise SpecTTError(f"--radius is in arcsec, above 0 and up to 60, not {radius:g}.")
    check_catalogues([*young, *old, *teff])
    with Project(project) as opened:
        rows = checks.sample(opened, select(opened, Selection(cuts=cuts))[0])
    older = checks.older_share(rows)
    _show(
        "Contamination by Gaia's colour and magnitude",
        older,
        ("candidates", "with Gaia's data", "over 50 Myr"),
    )
    for title, paths in (("Recovery of", young), ("Contamination by", old)):
        for path in paths:
            share = checks.flagged_share(rows, path, radius)
            _show(f"{title} {path.name}", share, ("in the list", "classified", "candidates"))
    for path in teff:
        _show_agreement(path, checks.agreement(rows, path, radius))


def _show(title: str, share: "Share", labels: tuple[str, str, str]) -> None:
    print(title)
    for label, count in zip(labels, (share.found, share.judged, share.flagged), strict=True):
        print(f"  {label:17}{count.spectra:9,} spectra of {count.stars:,} stars")
    if share.judged.stars:
        low, high = share.interval
        print(
            f"  {'share of stars':17}{share.fraction:9.1%} (95% interval {low:.1%} to {high:.1%})"
        )
    print()


def _show_agreement(path: Path, found: "Agreement") -> None:
    print(f"Teff minus that of {path.name}\n  {'stars with both':17}{found.stars:9,}")
    if found.stars:
        print(f"  {'median':17}{found.median:+9.0f} K, scatter {found.scatter:.0f} K (1.48 MAD)")
        print(
            f"  {'weighted mean':17}{found.mean:+9.0f} K, weighted RMS about it {found.rms:.0f} K"
        )
    if found.spearman == found.spearman:
        print(f"  {'Spearman':17}{found.spearman:9.3f}")
    print()
