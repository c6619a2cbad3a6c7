"""The figures of the accuracy tables, from one model's results in the trials."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from spectt.columns import DEFAULT_PRIOR, Caution, Rows
from spectt.training.accuracy.trials import DISTORTIONS, NOISE_DRAWS, RECALL_SNR, TEMPTATIONS
from spectt.training.kinds import KINDS
from spectt.training.refined.thermometer import repeat_pairs
from spectt.training.rows import taken
from spectt.training.statistics import robust_scatter

Results = dict[str, Rows]
#: What is measured, the target, and the result.
Figure = tuple[str, str, str]


def _scatter(rows: Rows, which: np.ndarray) -> str:
    miss = (rows["Teff"] - rows["teff"])[which]
    given = miss[np.isfinite(miss)]
    if len(given) < max(3, 0.2 * len(miss)):
        return f"out of range ({len(given)} of {len(miss)} given)"
    return (
        f"scatter {robust_scatter(given):.0f} K, offset {np.median(given):+.0f} K "
        f"({len(given)} of {len(miss)})"
    )


def _share(hits: np.ndarray) -> str:
    share = hits.mean()
    return f"{share:.{2 if 0 < share < 0.01 else 1}%} ({hits.sum():,} of {len(hits):,})"


def _shift(before: Rows, after: Rows) -> str:
    cool = before["Teff"] <= 5100
    shift = (after["Teff"] - before["Teff"])[cool]
    low, high = np.nanpercentile(np.abs(shift), [50, 95]) if np.isfinite(shift).any() else (0, 0)
    return f"{low:.0f} K, 95% under {high:.0f} K ({np.isfinite(shift).sum()} of {len(shift)})"


def temperatures(results: Results) -> Iterator[Figure]:
    """Yield the figures for real LAMOST spectra."""
    rows = results["lamost"]
    teff, giant = rows["teff"], rows["label_logg"] <= 3.5
    lasp = (rows["method"] == "lasp") & (rows["snr"] > 15)
    independent = rows["method"] == "independent"
    groups = {
        "Teff of M dwarfs, independent labels": ("75 K, offset 50 K", independent & (teff < 4000)),
        "Teff of all dwarfs with independent labels": ("`paper`: 150 K", independent),
        "Teff of dwarfs at 4000-5100 K, LASP": ("100 K", lasp & ~giant & (teff <= 5100)),
        "Teff of stars at 5100-6500 K, LASP": ("100 K", lasp & (teff > 5100) & (teff <= 6500)),
        "Teff of giants up to 5100 K, LASP": ("130 K", lasp & giant & (teff <= 5100)),
    }
    for name, (target, which) in groups.items():
        yield name, target, _scatter(rows, which)
    yield (
        "Stars above 5500 K given 5100 K or less",
        "0.3%",
        _share(rows["Teff"][teff > 5500] <= 5100),
    )
    miss = np.abs(rows["Teff"] - teff)
    given = np.isfinite(miss) & (teff <= 6500)
    yield (
        "Dwarfs below 5100 K missed by 400 K",
        "2%",
        _share(miss[given & ~giant & (teff < 5100)] > 400),
    )
    sigmas = miss / np.hypot(rows["e_Teff"], rows["teff_error"])
    within = sigmas < 1
    yield "Within one sigma, label errors included", "60-78%", _share(within[given])
    yield "The same below 5100 K", "60-78%", _share(within[given & (teff < 5100)])
    yield "Beyond three sigma, at any label", "", _share(sigmas[np.isfinite(sigmas)] > 3)
    known = taken(rows, np.isfinite(rows["Teff"]))
    pairs = repeat_pairs(known["star"])
    apart = np.abs(np.diff(known["Teff"][pairs])[:, 0]) / np.hypot(*known["e_Teff_phot"][pairs].T)
    yield "Pairs of repeats within one `e_Teff_phot`", "60-78%", _share(apart < 1)


def steadiness(results: Results) -> Iterator[Figure]:
    """Yield the median size of the shift in Teff that each nuisance causes in real cool stars."""
    for name in DISTORTIONS:
        target = "40 K" if name == "A_V = 3" else ""
        yield name, target, _shift(results["lamost"], results[name])
    yield "Veiling of 0.5", "", _shift(results["veiling 0.0"], results["veiling 0.5"])


def libraries(results: Results) -> Iterator[Figure]:
    """Yield the figures for other instruments' stars, passed through the simulator."""
    rows = results["library"]
    teff, dwarf = rows["teff"], rows["label_logg"] > 3.5
    young = rows["source"] == "young"
    groups = {
        "Mann's K and M dwarfs": rows["source"] == "mann_snifs",
        "Dwarfs and templates at 2500-3200 K": ~young & dwarf & (teff >= 2500) & (teff < 3200),
        "Giants below 4000 K": ~dwarf & (teff < 4000),
        "Young stars up to 5100 K, against their types": young & (teff >= 2500) & (teff <= 5100),
    }
    for name, which in groups.items():
        yield name, "", _scatter(rows, which)


def _recall(rows: Rows) -> str:
    """Give the share found, with a Jeffreys interval in which each star counts once."""
    stars, found = len(rows["star"]) // NOISE_DRAWS, np.mean(rows["flag_TTS"] == 1)
    low, high = stats.beta.interval(0.95, found * stars + 0.5, (1 - found) * stars + 0.5)
    return f"{found:.1%} ({min(low, found):.0%}-{max(high, found):.0%}, {stars} stars)"


def young_stars(results: Results) -> Iterator[Figure]:
    """Yield the recall and the Li of real young stars."""
    for sulphur, added in ((0, ""), (1, ", with 1 Å of [S II]")):
        for snr, target in zip(RECALL_SNR, ("98%", "95%", "70%"), strict=True):
            rows = results[f"young {snr} {sulphur}"]
            yield (
                f"Recall at S/N {snr}{added}",
                target,
                _recall(taken(rows, rows["counts_for_recall"])),
            )
    rows = results["young 50 0"]
    others = ~rows["counts_for_recall"] & np.isin(rows["young_class"], ("WTTS", "CTTS"))
    yield "Recall of the other T Tauri stars at S/N 50", "", _recall(taken(rows, others))
    emitters = (rows["warnings"] & np.uint32(Caution.emission_line_star) > 0) | (
        rows["flag_TTS"] == 1
    )
    yield "CTTS found or marked as emitters", "", _share(emitters[rows["young_class"] == "CTTS"])
    for name, kind in (("lithium", "published"), ("lithium_model", "model-labelled")):
        own = taken(rows, rows["counts_for_recall"] & np.isfinite(rows[name]))
        offset, stars = np.nanmedian(own["EW_Li"] - own[name]), len(set(own["star"]))
        yield (
            f"`EW_Li` less {kind} high-resolution values",
            "0.05 Å",
            f"{offset:+.3f} Å ({stars} stars)",
        )


def _flagged(rows: Rows) -> str:
    return f"{np.sum(rows['flag_TTS'] == 1)} of {np.isfinite(rows['p']).sum():,} judged"


def false_candidates(results: Results) -> Iterator[Figure]:
    """Yield the candidates among stars that are not young."""
    yield "Candidates among real LAMOST field stars", "none", _flagged(results["lamost"])
    yield "Among simulated active M dwarfs", "`paper`: 5%", _flagged(results["active"])
    for name in TEMPTATIONS:
        yield f"Among the LAMOST stars with {name}", "none", _flagged(results[name])
    field = results["field"]
    flagged = field["flag_TTS"] == 1
    yield f"Among {len(flagged):,} simulated K and M field stars", "10 in 100,000", _flagged(field)
    for number, kind in enumerate(KINDS):
        if (of_kind := field["kind"] == number).any():
            yield f"Of those, `{kind}`", "", f"{flagged[of_kind].sum()} of {of_kind.sum():,}"
    young = results["made young"]["flag_TTS"] == 1
    found, false = DEFAULT_PRIOR * young.mean(), (1 - DEFAULT_PRIOR) * flagged.mean()
    yield "Simulated T Tauri stars found in that survey", "", _share(young)
    yield "Purity, if one star in 500 is one", "", f"{found / (found + false):.1%}"
