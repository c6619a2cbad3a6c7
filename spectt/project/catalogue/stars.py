"""Grouping repeated spectra by star."""

import numpy as np

from spectt.columns import COLUMNS, Rows
from spectt.project.catalogue import sky

#: The columns that `star_columns` needs.
NEEDED = (
    *("gaia_source_id", "RA", "DEC", "mjd", "planid", "id_high"),
    *("snr", "Teff", "e_Teff", "e_Teff_phot", "flag_TTS"),
)

#: In K. All draws can fall in one leaf of a tree, and an error of 0 must not take all the weight.
LEAST_ERROR = 10.0


def star_numbers(rows: Rows) -> np.ndarray:
    """Return for each row a number that the spectra of one star share, from 0 in order of rows.

    Spectra with a ``gaia_source_id`` are grouped by it. Each of the others joins the nearest of
    those within `sky.RADIUS`, or else its neighbours that have no id either.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ids, count = rows["gaia_source_id"], len(rows["RA"])
    placed, reach = np.isfinite(rows["RA"] + rows["DEC"]), sky.RADIUS * sky.ARCSEC
    labels = np.where(ids > 0, ids, -1 - np.arange(count))
    anchors, loose = np.flatnonzero(placed & (ids > 0)), np.flatnonzero(placed & (ids <= 0))
    if len(anchors) and len(loose):
        known = sky.tree(sky.vectors(rows["RA"][anchors], rows["DEC"][anchors]))
        points = sky.vectors(rows["RA"][loose], rows["DEC"][loose])
        nearest = known.query(points, distance_upper_bound=reach)[1]
        near = nearest < len(anchors)
        labels[loose[near]] = ids[anchors[nearest[near]]]
        loose = loose[~near]
    if len(loose):
        # Equal positions are taken once, or a much observed star would give millions of pairs.
        spots, spot = np.unique(rows["RA"][loose] + 1j * rows["DEC"][loose], return_inverse=True)
        pairs = sky.tree(sky.vectors(spots.real, spots.imag)).query_pairs(
            reach, output_type="ndarray"
        )
        links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (len(spots), len(spots)))
        labels[loose] = -1 - count - connected_components(links, directed=False)[1][spot]
    _, first, group = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[group]


def epochs(rows: Rows, row: int) -> np.ndarray:
    """Return the places in ``rows`` of the spectra of one row's star, itself included."""
    ids, dec = rows["gaia_source_id"], rows["DEC"]
    # Only the strip around the star is grouped, which is quick enough for every key press.
    strip = (dec > dec[row] - 1 / 120) & (dec < dec[row] + 1 / 120)
    strip[row] = True
    if ids[row] > 0:
        strip |= ids == ids[row]
    places = np.flatnonzero(strip)
    ra = rows["RA"][places]
    far = sky.separation(sky.vectors(ra, dec[places]), sky.vectors(rows["RA"][row], dec[row])) > 30
    places = places[~far | ((ids[places] == ids[row]) & (ids[row] > 0))]
    if len(places) == 1:
        return places
    numbers = star_numbers({name: rows[name][places] for name in ("gaia_source_id", "RA", "DEC")})
    return places[numbers == numbers[places == row]]


def star_columns(rows: Rows) -> Rows:
    """Return the columns of `spectt.columns.STAR` for rows that hold those in `NEEDED`."""
    star = star_numbers(rows)
    count = int(star.max(initial=-1)) + 1
    counted = _observations(rows, star)
    measured = counted[np.isfinite(rows["Teff"][counted])]
    teff, error = combined_teff({n: rows[n][measured] for n in NEEDED}, star[measured], count)
    per_star = {
        "star": np.arange(1, count + 1),
        "n_spectra": np.bincount(star[counted], minlength=count),
        "n_TTS": np.bincount(star[counted], rows["flag_TTS"][counted] == 1, count),
        "Teff_star": teff,
        "e_Teff_star": error,
    }
    return {name: values.astype(COLUMNS[name].dtype)[star] for name, values in per_star.items()}


def combined_teff(rows: Rows, star: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each star's weighted mean Teff and its error in K.

    The model errs in the same way for every spectrum of a star, so only ``e_Teff_phot`` averages
    down, and no further than the scatter of the spectra allows.
    """
    teff, error = rows["Teff"].astype(float), np.nan_to_num(rows["e_Teff"].astype(float))
    photon = np.minimum(np.nan_to_num(rows["e_Teff_phot"]), error)
    weight = np.maximum(error, LEAST_ERROR) ** -2
    weight /= np.bincount(star, weight, count)[star]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(star, weight * values, count)

    spectra, centre = np.bincount(star, minlength=count), mean(teff)
    scatter = mean((teff - centre[star]) ** 2) / np.maximum(spectra - 1, 1)
    variance = mean(np.sqrt(error**2 - photon**2)) ** 2 + np.maximum(
        mean(weight * photon**2), scatter
    )
    return np.where(spectra, centre, np.nan), np.where(spectra, np.sqrt(variance), np.nan)


def _observations(rows: Rows, star: np.ndarray) -> np.ndarray:
    """Return the best row of each exposure: a copy, or another release, is no new evidence."""
    dated = np.isfinite(rows["mjd"]) & (rows["planid"] != "")
    plan = np.fromiter(map(hash, rows["planid"]), "i8", len(star))
    keys = (np.where(dated, plan, rows["id_high"].view("i8")), np.nan_to_num(rows["mjd"]), star)
    order = np.lexsort((-rows["snr"], np.isnan(rows["Teff"]), rows["flag_TTS"] != 1, *keys))
    new = np.ones(len(order), bool)
    new[1:] = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    return order[new]
