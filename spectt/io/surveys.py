"""SDSS, DESI and LAMOST's medium resolution: all in vacuum Å and F_lambda, with true errors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spectt.errors import ReadError
from spectt.io import conventions, fits_images, lamost, roles
from spectt.io.fits_data import Table, image, is_image, is_table
from spectt.io.hdus import Hdu
from spectt.io.raw import Buffer
from spectt.lines import LITHIUM
from spectt.spectrum import Identity, Spectrum

# Resolving powers near Li, where a file gives none.
_SDSS, _DESI, _LAMOST_MEDIUM = 2000.0, 4000.0, 7500.0


def decode(data: Buffer, hdus: Sequence[Hdu], name: str) -> list[Spectrum]:
    """Return a survey file's spectra, or none if it is no such file."""
    named = {hdu.text("EXTNAME").upper(): hdu for hdu in reversed(hdus)}
    telescope = hdus[0].text("TELESCOP").upper()
    if "FIBERMAP" in named:
        return _desi(data, named, name)
    if telescope == "LAMOST":
        return _lamost(data, hdus[0], named, name)
    if "COADD" in named and is_table(named["COADD"]):
        return _sdss(data, hdus[0], named, name)
    if telescope.startswith("SDSS") and hdus[0].text("ARRAY1") == "SPECTRUM" and is_image(hdus[0]):
        old = fits_images.pieces(data, hdus[:1])[0]
        return [Spectrum(old.wavelength, old.flux, old.ivar, _sdss_identity(hdus[0], name), _SDSS)]
    return []


def _lamost(data: Buffer, primary: Hdu, named: dict[str, Hdu], name: str) -> list[Spectrum]:
    """Read the two medium-resolution arms, or a low-resolution table that was saved again."""
    arms = [named[key] for key in ("COADD_B", "COADD_R", "COADD") if key in named]
    pieces = []
    for table in (Table(data, arm) for arm in arms if is_table(arm)):
        if roles.is_named(found := roles.find_roles(table.names)):
            pieces += roles.named_pixels(found, table.column, table.names, table.unit)
    whole = conventions.join(pieces)
    if whole is None:
        return []
    wavelength = 10**whole.wavelength if whole.wavelength_unit == "log10" else whole.wavelength
    power = lamost.RESOLVING_POWER if "COADD" in named else _LAMOST_MEDIUM
    return [Spectrum(wavelength, whole.flux, whole.ivar, lamost.identity(primary, name), power)]


def _sdss(data: Buffer, primary: Hdu, named: dict[str, Hdu], name: str) -> list[Spectrum]:
    table = Table(data, named["COADD"])
    if not {"LOGLAM", "FLUX", "IVAR"} <= set(table.names):
        return []
    columns = {
        key: table.column(table.names.index(key)).ravel()
        for key in ("LOGLAM", "FLUX", "IVAR", "WDISP")
        if key in table.names
    }
    wavelength, power = 10 ** columns["LOGLAM"], _SDSS
    sigma = columns.get("WDISP", np.zeros(0))  # In pixels of 0.0001 dex.
    if sigma.shape == wavelength.shape:
        sigma = sigma[(np.abs(wavelength - LITHIUM) < 100) & (sigma > 0.3) & (sigma < 3)]
        power = 1 / (2.3548e-4 * np.log(10) * np.median(sigma)) if len(sigma) else _SDSS
    who = _sdss_identity(primary, name)
    summary = named.get("SPECOBJ") or named.get("SPALL")
    if summary and is_table(summary):
        subclass = Table(data, summary).get("SUBCLASS")
        if subclass is not None and len(subclass):
            who = replace(who, subclass=str(subclass[0]).split("(")[0].strip())
    # SDSS zeroes the ivar of useless pixels; its mask bits also mark usable ones under sky lines.
    return [Spectrum(wavelength, columns["FLUX"], columns["IVAR"], who, float(power))]


def _sdss_identity(primary: Hdu, name: str) -> Identity:
    parts = [primary.text(key) for key in ("PLATEID", "MJD", "FIBERID")]
    designation = f"SDSS {'-'.join(parts)}" if all(parts) else ""
    who = conventions.identity(primary.text, name)
    if not (primary.text("PLUG_RA") or primary.text("RAOBJ")):  # RA and DEC are the plate's.
        who = replace(who, ra=None, dec=None)
    return replace(who, designation=designation, planid=parts[0], data_release="SDSS")


def _desi(data: Buffer, named: dict[str, Hdu], name: str) -> list[Spectrum]:
    kinds = ("WAVELENGTH", "FLUX", "IVAR", "MASK")
    arms = [
        [named.get(f"{arm}_{kind}") for kind in kinds] for arm in "BRZ" if f"{arm}_FLUX" in named
    ]
    if not arms or not is_table(named["FIBERMAP"]):
        return []
    count = named["FIBERMAP"].shape[0]
    whole = []
    for axis, *rest in arms:
        arrays = [hdu for hdu in rest if hdu and is_image(hdu)]
        if not (axis and is_image(axis) and len(axis.shape) == 1 and len(arrays) == 3) or any(
            hdu.shape != (count, *axis.shape) for hdu in arrays
        ):
            raise ReadError("its DESI arrays do not match its FIBERMAP; get the file again")
        whole.append((image(data, axis), arrays))
    # The arms share one grid, so that once rounded, their overlaps are averaged.
    wavelength = np.concatenate([axis for axis, _ in whole]).round(4)
    conventions.check_size(count, len(wavelength))
    spectra = []
    for row, who in enumerate(_desi_targets(data, named, name)):
        flux, ivar, mask = (
            np.concatenate([image(data, arrays[kind], row) for _, arrays in whole])
            for kind in range(3)
        )
        spectra.append(Spectrum(wavelength, flux, np.where(mask == 0, ivar, 0), who, _DESI))
    return spectra


def _desi_targets(data: Buffer, named: dict[str, Hdu], name: str) -> list[Identity]:
    def columns(hdu: Hdu, *keys: str) -> list[list[str]]:
        table = Table(data, hdu)
        found = (table.get(key) for key in keys)
        return [[""] * hdu.shape[0] if one is None else list(map(str, one)) for one in found]

    def whole(text: str) -> int | None:
        return int(text) if text.isdecimal() and 0 < int(text) < 2**63 else None

    exposures = named.get("EXP_FIBERMAP", named["FIBERMAP"])
    dates = {}
    if is_table(exposures) and exposures.shape[0] <= conventions.MAX_SPECTRA * 100:
        dates = dict(zip(*columns(exposures, "TARGETID", "MJD"), strict=True))
    keys = ("TARGETID", "TARGET_RA", "TARGET_DEC", "REF_CAT", "REF_ID")
    return [
        Identity(
            file=name,
            obsid=whole(target),
            designation=f"DESI {target}",
            # "G2" is Gaia DR2, whose ids do not all carry over.
            gaia_source_id=whole(reference) if catalogue in ("G3", "GE") else None,
            ra=conventions.number(ra, 0, 360),
            dec=conventions.number(dec, -90, 90),
            mjd=conventions.number(dates.get(target, ""), 1e4, 1e5),
            data_release="DESI",
        )
        for target, ra, dec, catalogue, reference in zip(
            *columns(named["FIBERMAP"], *keys), strict=True
        )
    ]
