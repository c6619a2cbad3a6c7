"""Measure what 200 verdicts do against kinds of impostor that training never saw.

    python benchmarks/retraining.py --data DIR [--model refined] [--seeds 3]

Two simulated surveys are made from different real stars. A simulated reviewer, wrong 3% of the
time, vets 200 candidates of the first. The old and the new model then judge the second.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectt.analysis import analyse_many, rejudge
from spectt.columns import Rows
from spectt.errors import SpecTTError
from spectt.inference.paper import MIN_RECOVERED
from spectt.lines import LITHIUM
from spectt.spectrum import Spectrum
from spectt.training.kinds import draw_activity, draw_conditions
from spectt.training.library import load_stars
from spectt.training.markdown import markdown_table
from spectt.training.retrain import retrain
from spectt.training.retrain.verdicts import false_at_recall
from spectt.training.rows import chunks, joined, taken
from spectt.training.simulator import Activity, add_line, observe
from spectt.training.survey import Pool, draw_contamination, draw_snr, survey

FIELD, YOUNG, IMPOSTORS, VERDICTS = 15_000, 300, 400, 200
PRIOR = YOUNG / FIELD
SLIPS = 0.03
HEADER = ("Rejected", "False before", "Share left at the same recall")
HEADER += ("Change in recall (points)", "Shown as better")
TIMES: list[tuple[float, float]] = []

Random = np.random.Generator


def trough(pool: Pool, rng: Random) -> Spectrum:
    """An active dwarf with a flat-field defect, 8 to 16 Å wide, near Li."""
    star = pool.pick("active", rng)
    flux = star.light.flux.copy()
    add_line(
        flux, star.light.flux, LITHIUM + rng.normal(0, 2), *rng.uniform((0.6, 2.2), (1.6, 4.4))
    )
    activity = draw_activity("active", star.teff, rng)
    seen = draw_conditions(draw_snr(rng), rng)
    return observe(replace(star.light, flux=flux), seen, rng, activity)


def binary(pool: Pool, rng: Random) -> Spectrum:
    """A close binary that has kept its Li, with broad H-alpha and an orbital velocity."""
    light, _ = pool.rejuvenated(pool.pick("active", rng), rng)
    activity = Activity(rng.uniform(0.3, 0.6), -rng.uniform(1, 8), rng.uniform(150, 350))
    seen = replace(draw_conditions(draw_snr(rng), rng), velocity=rng.normal(0, 80))
    return observe(light, seen, rng, activity)


def emitting_giant(pool: Pool, rng: Random) -> Spectrum:
    """A Li-rich giant with H-alpha in emission."""
    activity = Activity(rng.uniform(0.3, 0.7), -rng.uniform(1, 15), rng.uniform(60, 200))
    seen = draw_conditions(draw_snr(rng), rng)
    return observe(pool.pick("li_giant", rng).light, seen, rng, activity)


def older_cluster(pool: Pool, rng: Random) -> Spectrum:
    """A member of a 30 Myr cluster, with half its Li left and the T Tauri stars' velocity."""
    star = pool.pick("active", rng)
    activity = replace(draw_activity("wtts", star.teff, rng), lithium=rng.uniform(0.2, 0.4))
    return observe(star.light, draw_conditions(draw_snr(rng), rng, young=True), rng, activity)


KINDS: dict[str, Callable[[Pool, Random], Spectrum]] = {
    "Flat-field trough": trough,
    "Close binary": binary,
    "Emitting Li giant": emitting_giant,
    "30 Myr cluster": older_cluster,
}


def analysed(spectra: Iterable[Spectrum], model: str, young: bool) -> Rows:
    rows = joined(analyse_many(chunk, model, PRIOR) for chunk in chunks(spectra))
    return rows | {"young": np.full(len(rows["p"]), young)}


def young_stars(pool: Pool, rng: Random) -> Iterable[Spectrum]:
    for kind in rng.choice(["wtts", "wtts", "ctts"], YOUNG):
        yield pool.sample(str(kind), draw_snr(rng), rng, draw_contamination(rng)).spectrum


def score(rows: Rows) -> np.ndarray:
    paper = np.where(rows["n_gLiI"] >= MIN_RECOVERED, rows["p"], np.nan)
    evidence = rows["log_bf"] if np.isfinite(rows["log_bf"]).any() else paper
    return np.nan_to_num(evidence, nan=-np.inf)


def vet(rows: Rows, order: str, rng: Random) -> Rows:
    """Return candidates with their verdicts: the 200 most probable ones, any 200, or all."""
    queue = rng.permutation(np.flatnonzero(rows["flag_TTS"] == 1))
    if order == "top":
        queue = queue[np.argsort(-score(rows)[queue], kind="stable")]
    vetted = taken(rows, queue if order == "all" else queue[:VERDICTS])
    accepted = vetted["young"] ^ (rng.random(len(vetted["p"])) < SLIPS)
    ids = rng.integers(1, 2**63, len(accepted), np.uint64)
    return vetted | {"verdict": np.where(accepted, "accept", "reject"), "id_high": ids}


def outcome(vetted: Rows, test: Rows, model: str) -> dict[str, object]:
    """Retrain, and compare old and new on the survey that was not vetted."""
    counts = {"Rejected": (vetted["verdict"] == "reject").sum()}
    started = time.process_time()
    try:
        retrained = retrain(vetted, model, PRIOR)
    except SpecTTError:
        return counts
    fitted = time.process_time()
    new, young = rejudge(test, retrained.model, PRIOR), test["young"]
    TIMES.append((fitted - started, (time.process_time() - fitted) / len(young) * 1e6))
    found, false = (
        [int((rows["flag_TTS"][which] == 1).sum()) for rows in (test, new)]
        for which in (young, ~young)
    )
    left = false_at_recall(score(new), young, found[0]) / false[0]
    change = f"{100 * (found[1] - found[0]) / YOUNG:+.0f}"
    shown = "yes" if retrained.better else "no"
    return counts | dict(zip(HEADER[1:], (false[0], f"{left:.2f}", change, shown), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="refined")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    stars, model, rng = load_stars(options.data), options.model, np.random.default_rng(0)
    pools = [Pool([star for star in stars if star.label.fold % 2 == half]) for half in (0, 1)]
    fields = [
        analysed((one.spectrum for one in survey(pool, FIELD, rng)), model, False) for pool in pools
    ]
    results = defaultdict(list)
    for seed in range(options.seeds):
        rng = np.random.default_rng([1, seed])
        young = [analysed(young_stars(pool, rng), model, True) for pool in pools]
        for name, make in KINDS.items():
            first, second = (
                joined(
                    [*parts, analysed((make(pool, rng) for _ in range(IMPOSTORS)), model, False)]
                )
                for pool, *parts in zip(pools, fields, young, strict=True)
            )
            for order in ("random", "top", "all"):
                results[order, name].append(outcome(vet(first, order, rng), second, model))
    lines = (
        [*key, *(", ".join(str(seed.get(column, "-")) for seed in seeds) for column in HEADER)]
        for key, seeds in sorted(results.items(), key=lambda item: item[0][0], reverse=True)
    )
    print(markdown_table(("Vetted", "Impostor", *HEADER), lines))
    print(
        "CPU seconds to retrain: {:.1f}; to re-rank a million: {:.0f}".format(*np.median(TIMES, 0))
    )


if __name__ == "__main__":
    main()
