import numpy as np
import pytest
from astropy import units
from astropy.coordinates import BarycentricMeanEcliptic, SkyCoord
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from spectt.columns import COLUMNS
from spectt.project.catalogue import derived, formats, join, overlay, stars

GAIA = 2584290278794471937
NAN = np.nan
ARCSEC = 1 / 3600


def rows_of(**given):
    count = len(next(iter(given.values())))
    rows = {name: column.blank(count) for name, column in COLUMNS.items()}
    rows["id_high"] = np.arange(1, count + 1, dtype="u8")
    for name, values in given.items():
        rows[name][:] = values
    return rows


@pytest.fixture
def saved(tmp_path):
    def save(name, **columns):
        Table(columns).write(tmp_path / f"{name}.fits")
        return tmp_path / f"{name}.fits"

    return save


@pytest.mark.parametrize("order", [1, -1])
def test_lamost_leads_to_gaia_in_either_order(saved, order):
    lamost = saved("lamost", obsid=[9, 7, 8], gaia_source_id=[GAIA, GAIA + 1, -9999])
    gaia = saved("gaia", source_id=[GAIA + 1, GAIA], parallax=[2.0, 4.0])
    fidelity = saved("fidelity", source_id=[GAIA], fidelity_v2=[0.75])
    joined, matches = join(rows_of(obsid=[7, 8, 9, 9, -1]), [lamost, gaia, fidelity][::order])
    assert joined["gaia_source_id"].tolist() == [GAIA + 1, -1, GAIA, GAIA, -1]
    np.testing.assert_array_equal(joined["parallax"], [2, NAN, 4, 4, NAN])
    np.testing.assert_array_equal(joined["fidelity"], [NAN, NAN, 0.75, 0.75, NAN])
    assert joined["flag_zpt"].tolist() == [0, -1, 0, 0, -1]
    assert "4 of 5 spectra matched (4 by obsid), giving gaia_source_id" in str(matches[0])
    assert any("3 parallaxes are raw" in str(match) for match in matches)


def test_gaia_ids_alone_say_what_is_missing(saved):
    _, (match,) = join(rows_of(obsid=[7]), [saved("gaia", source_id=[GAIA], parallax=[2.0])])
    assert "0 of 1 spectra matched its 1 entries. It has Gaia ids alone" in str(match)


def test_positions_match_as_in_astropy(saved, monkeypatch):
    monkeypatch.setattr(formats, "_CHUNK_BYTES", 2400)
    random = np.random.default_rng(1)

    def crowd(count):  # Across RA = 0, and on the pole.
        centres = SkyCoord([0, 10], [-30, 89.9999], unit="deg")[random.integers(2, size=count)]
        angle, reach = random.uniform(0, 360, count), 40 * random.random(count) ** 0.5
        return centres.directional_offset_by(angle * units.deg, reach * units.arcsec)

    ours, theirs = crowd(400), crowd(900)
    path = saved("gaia", source_id=GAIA + np.arange(900), ra=theirs.ra.deg, dec=theirs.dec.deg)
    joined, (match,) = join(rows_of(RA=ours.ra.deg, DEC=ours.dec.deg), [path])
    nearest, apart, _ = ours.match_to_catalog_sky(theirs)
    expected = np.where(apart.arcsec <= 2, GAIA + nearest, -1)
    assert joined["gaia_source_id"].tolist() == expected.tolist()
    assert 100 < match.by_position == (expected > 0).sum() < 390


def test_a_neighbour_or_another_surveys_obsid_is_no_match(saved):
    rows = rows_of(obsid=[-1, 5, -1], gaia_source_id=[GAIA, -1, -1], RA=[10, 50, 10], DEC=0)
    path = saved("t", obsid=[5], source_id=[GAIA + 1], ra=[10 + ARCSEC], dec=[0.0], plx=[3.0])
    np.testing.assert_array_equal(join(rows, [path])[0]["parallax"], [NAN, NAN, 3])


def test_a_fast_star_is_found_where_it_was(saved):
    now = {"ra": [10 + 16 * 0.6 * ARCSEC / 0.5], "dec": [60 - 16 * 0.3 * ARCSEC], "plx": [90.0]}
    moving, still = saved("a", **now, pmra=[600.0], pmdec=[-300.0]), saved("b", **now)
    rows = rows_of(RA=[10], DEC=[60])
    assert [join(rows, [path])[1][0].matched for path in (moving, still)] == [1, 0]


def test_an_obsid_overturns_a_match_by_position(saved):
    rows = rows_of(obsid=[1], RA=[10], DEC=[0])
    rows |= join(rows, [saved("gaia", source_id=[GAIA], ra=[10.0], dec=[0.0], plx=[3.0])])[0]
    assert rows["parallax"] == 3
    joined, _ = join(rows, [saved("lamost", obsid=[1], gaia_source_id=[GAIA + 1])])
    assert joined["gaia_source_id"] == GAIA + 1
    assert np.isnan(joined["parallax"])


def test_zero_point(saved):
    place = SkyCoord([40] * 5, [0, 30, 0, 0, 0], unit="deg", frame=BarycentricMeanEcliptic).icrs
    full = saved(
        "full",
        source_id=GAIA + np.arange(5),
        ra=place.ra.deg,
        dec=place.dec.deg,
        parallax=[2.0] * 5,
        parallax_error=[0.1] * 5,
        phot_g_mean_mag=[13.1, 13.1, 13.1, 13.1, 4],
        nu_eff_used_in_astrometry=[1.48, 1.48, NAN, NAN, 1.48],
        pseudocolour=[NAN, NAN, 1.48, NAN, NAN],
    )
    raw = saved("raw", source_id=GAIA + np.arange(4), parallax=[5.0] * 4)
    joined, _ = join(rows_of(gaia_source_id=GAIA + np.arange(5)), [full, raw])
    # Lindegren et al. (2021) at G = 13.1 and this colour: q00 + q01 sin b + q02 (sin² b - 1/3).
    bias = np.array([-37.99 - 16.14 / 3, -37.99 + 2.63 / 2 - 16.14 / 12, -38.29 - 16.2 / 3]) / 1000
    np.testing.assert_allclose(joined["parallax"], [*(2 - bias), 5, 2], atol=3e-6)
    assert joined["flag_zpt"].tolist() == [1, 1, 1, 0, 0]
    assert np.isnan(joined["e_parallax"]).tolist() == [False, False, False, True, False]


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({}, 1),
        ({"snrg": 3}, 0),
        ({"snri": 30}, 0),
        ({"snrg": NAN}, -1),
        ({"parallax": 0.99}, 0),
        ({"parallax": NAN}, -1),
        ({"e_parallax": 0.21}, 0),
        ({"ruwe": 1.5}, -1),
        ({"ruwe": 1.5, "fidelity": 0.5}, 1),
        ({"ruwe": 1.5, "fidelity": 0.4}, 0),
        ({"parallax": NAN, "snrr": 2}, 0),
    ],
)
def test_sample_cuts(change, flag):
    good = {"snrg": [4], "snrr": 9, "snri": 31, "parallax": 1, "e_parallax": 0.19, "ruwe": 1.4}
    rows = rows_of(**{**good, **{name: [value] for name, value in change.items()}})
    assert derived.sample_cuts(rows).tolist() == [flag]


def test_young_stars_are_the_brighter_ones():
    # At 100 pc and BP - RP = 2, the line is at RP = 12.2.
    rows = rows_of(
        RPmag=[12.1, 12.3, 5, 12, 12],
        BP_RP=[2, 2, 0.9, 2, 2],
        parallax=[10, 10, 10, -1, 10],
        e_parallax=[0.1, NAN, 0.1, 0.1, 3],
    )
    found = derived.colour_magnitude(rows)
    assert found["flag_GaiaCMD"].tolist() == [1, 0, -1, -1, -1]
    np.testing.assert_allclose(found["M_RP"], [7.1, 7.3, 0, NAN, NAN], atol=1e-5)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([0.05, 0.1, 0.3, 0.5, 0.9, 1.0, NAN]),
            st.sampled_from([NAN, 0.1, 0.2, 0.5]),
            st.sampled_from([NAN, 9.0, 5.5, 4.5]),
        ),
        min_size=8,
        max_size=30,
    )
)
def test_threshold_by_distance_against_a_plain_search(spectra):
    p, lithium, parallax = np.array(spectra).T
    rows = rows_of(p=p, gLiI=lithium, parallax=parallax, p_thr=0.1)
    found, bins = derived.distance_thresholds(rows), 10 // parallax
    for row in range(len(p)):
        peers, expected = bins == bins[row], 0.1
        for threshold in [0.1, *np.unique(p[peers & (p >= 0.1)])]:
            chosen = peers & (p >= threshold)
            if 2 * (lithium[chosen] >= 0.2).sum() >= chosen.sum():
                expected = threshold
                break
        expected = NAN if np.isnan(p[row] + bins[row]) else expected
        assert found[row] == pytest.approx(expected, nan_ok=True)


def test_the_threshold_only_tightens_and_spares_the_refined_model():
    flags = {"flag_TTS": [1, 1, 1, 0, -1], "flag_CTTS": [1, 1, 1, 0, -1]}
    rows = rows_of(p=[0.2, 0.6, 0.2, 0.3, NAN], p_thr=[0.1, 0.1, 0.1, 0.5, NAN], **flags)
    rows["log_bf"][2] = 3
    found = overlay(rows, rows_of(p_thr_d=[0.6, 0.6, 0.6, 0.2, 0.6]))
    assert found["flag_TTS"].tolist() == found["flag_CTTS"].tolist() == [0, 1, 1, 0, -1]
    np.testing.assert_allclose(found["p_thr"], [0.6, 0.6, 0.1, 0.5, NAN], rtol=1e-6)
    assert np.isnan(derived.distance_thresholds(rows | {"parallax": np.full(5, 9.0)})[2])


def test_spectra_are_grouped_by_gaia_id_and_else_by_position():
    rows = rows_of(
        gaia_source_id=[GAIA, GAIA + 1, -1, GAIA, -1, -1, -1, -1, -1],
        RA=np.array([100, 101.5, 101.2, 160, 0.4, 1_295_999.5, 5, NAN, NAN]) * ARCSEC,
        DEC=0,
    )
    numbers = stars.star_numbers(rows)
    assert numbers.tolist() == [0, 1, 1, 0, 2, 2, 3, 4, 5]
    for row in range(9):
        assert stars.epochs(rows, row).tolist() == np.flatnonzero(numbers == numbers[row]).tolist()


def star(**given):
    found = stars.star_columns(rows_of(**given, RA=1, DEC=1))
    return {name: values[0] for name, values in found.items()}


def test_only_the_photon_error_averages_down():
    found = star(Teff=[3390, 3410, 3400, 3400, NAN], e_Teff=100, e_Teff_phot=60, flag_TTS=1)
    assert found["Teff_star"] == pytest.approx(3400)
    assert found["e_Teff_star"] == pytest.approx(np.hypot(80, 60 / 2))
    assert (found["n_spectra"], found["n_TTS"]) == (5, 5)


def test_spectra_are_weighted_and_their_disagreement_shows():
    assert star(Teff=[3400, 3450], e_Teff=[50, 100], e_Teff_phot=50)["Teff_star"] == 3410
    assert star(Teff=[3000, 3600], e_Teff=20, e_Teff_phot=20)["e_Teff_star"] == pytest.approx(300)
    assert star(Teff=[3000], e_Teff=70, e_Teff_phot=20)["e_Teff_star"] == pytest.approx(70)
    assert np.isnan(star(Teff=[NAN])["Teff_star"])


@pytest.mark.parametrize("same", [{"id_high": 7}, {"mjd": 55858, "planid": "F5902"}])
def test_one_exposure_counts_once(same):
    found = star(Teff=[3400, 3420], snr=[30, 40], e_Teff=50, e_Teff_phot=50, **same)
    assert (found["n_spectra"], found["Teff_star"], found["e_Teff_star"]) == (1, 3420, 50)
