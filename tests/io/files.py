"""Small files in each format, written by astropy and not by the code under test."""

import io

import numpy as np
from astropy.io import fits
from astropy.table import Table

COUNT = 600
LOG_WAVELENGTH = 3.78 + 1e-4 * np.arange(COUNT)
WAVELENGTH = 10**LOG_WAVELENGTH
ERROR = np.linspace(1.5, 2.5, COUNT)
FLUX = 100 + ERROR * np.random.default_rng(0).normal(size=COUNT)
IVAR = ERROR**-2.0


def to_air(vacuum):
    """Morton (2000), the other way from the formula that the package uses."""
    s2 = (1e4 / vacuum) ** 2
    return vacuum / (1 + 8.34254e-5 + 2.406147e-2 / (130 - s2) + 1.5998e-4 / (38.9 - s2))


def packed(*hdus):
    stream = io.BytesIO()
    fits.HDUList(list(hdus)).writeto(stream)
    return stream.getvalue()


def primary(data=None, **cards):
    return fits.PrimaryHDU(data, fits.Header(list(cards.items())))


def table(columns, name=None, units=None, **cards):
    hdu = fits.BinTableHDU(Table(columns), name=name)
    for at, unit in enumerate(units or (), 1):
        hdu.header[f"TUNIT{at}"] = unit
    hdu.header.update(cards)
    return hdu


def table_file(columns, units=None, **cards):
    return packed(primary(), table(columns, units=units, **cards))


def lamost(layout="table", flux=FLUX, ivar=IVAR, mask=0 * FLUX, dtype="f4", **cards):
    cards = {"TELESCOP": "LAMOST", "COEFF0": 3.78, "COEFF1": 1e-4} | cards
    third = flux / 100 if layout == "image_subcont" else WAVELENGTH
    rows = np.array([flux, ivar, third, mask, np.ones(COUNT)], dtype)
    if layout != "table":
        return packed(primary(rows, **cards))
    names = ("FLUX", "IVAR", "WAVELENGTH", "ANDMASK", "ORMASK")
    columns = dict(zip(names, rows[:, None], strict=True))
    return packed(primary(**cards), table(columns, "COADD"))


def sdss():
    columns = {"flux": FLUX, "loglam": LOG_WAVELENGTH, "ivar": IVAR, "wdisp": np.ones(COUNT)}
    head = primary(PLATEID=266, MJD=51602, FIBERID=3, RA=1.0, PLUG_RA=146.9, PLUG_DEC=-0.9)
    return packed(head, table(columns, "COADD"), table({"SUBCLASS": ["M1 (2)"]}, "SPECOBJ"))


def desi():
    targets = {
        "TARGETID": [39627866878511337, 39627866878514741],
        **{"TARGET_RA": [10.0, 11.0], "TARGET_DEC": [-1.0, 1.0], "REF_CAT": ["G3", ""]},
        "REF_ID": [2584290278794471937, 0],
    }
    hdus = [primary(), table(targets, "FIBERMAP")]
    mask = np.zeros((2, COUNT), np.uint32)
    mask[1, 7] = 4
    for arm, part in (("B", slice(0, 350)), ("R", slice(300, None))):
        arrays = {"WAVELENGTH": WAVELENGTH, "FLUX": np.array([FLUX, 2 * FLUX]), "MASK": mask}
        arrays["IVAR"] = np.array([IVAR, IVAR])
        hdus += [fits.ImageHDU(a[..., part], name=f"{arm}_{kind}") for kind, a in arrays.items()]
    return packed(*hdus)


def eso():
    columns = {"WAVE": to_air(WAVELENGTH) / 10, "FLUX": FLUX, "ERR": ERROR, "QUAL": 0 * FLUX}
    rows = {name: [values] for name, values in columns.items()}
    spectrum = table(rows, "SPECTRUM", ["nm", "erg/s/cm2/angstrom"], TUCD1="em.wl;obs.atmos")
    return packed(primary(SPEC_RES=8900.0, OBJECT="TW Hya", RA=165.5, DEC=-34.7), spectrum)


def iraf_log():
    cards = {"CRVAL1": 3.781, "CRPIX1": 11, "CD1_1": 1e-4, "DC-FLAG": 1, "VACUUM": True}
    bands = {"BANDID1": "spectrum - weights variance", "BANDID2": "background - fit"}
    bands["BANDID3"] = "sigma - background fit, weights variance"
    return packed(primary(np.array([FLUX, FLUX / 9, ERROR])[:, None], **cards, **bands))


def multispec(*apertures, flux=FLUX):
    text = "wtype=multispec " + " ".join(f'spec{n} = "{a}"' for n, a in enumerate(apertures, 1))
    cards = {f"WAT2_{at // 68 + 1:03}": text[at : at + 68] for at in range(0, len(text), 68)}
    return packed(primary(flux, CTYPE1="MULTISPE", VACUUM=True, **cards))


def text(header="wavelength,flux,error", separator=",", columns=(WAVELENGTH, FLUX, ERROR)):
    rows = (separator.join(f"{value:.10g}" for value in row) for row in zip(*columns, strict=True))
    return "\n".join([header, *rows] if header else rows) + "\n"


#: One spectrum in every format that carries errors.
FORMATS = {
    "lamost table": lamost,
    "lamost image": lambda: lamost("image_wave"),
    "lamost dr1": lambda: lamost("image_subcont"),
    "sdss": sdss,
    "eso": eso,
    "iraf log-linear": iraf_log,
    "table": lambda: table_file({"Lambda": WAVELENGTH, "flam": FLUX, "var": ERROR**2}),
    "table in Jy": lambda: table_file(
        {
            "wave_vac": WAVELENGTH / 1e4,
            "flux": FLUX * (WAVELENGTH / 5500) ** 2,
            "e_flux": ERROR * (WAVELENGTH / 5500) ** 2,
        },
        ["um", "mJy"],
    ),
    "rows of an image": lambda: packed(primary(np.array([WAVELENGTH / 1e4, FLUX, ERROR]))),
    "image extensions": lambda: packed(
        primary(FLUX), fits.ImageHDU(WAVELENGTH, name="WAVE"), fits.ImageHDU(IVAR, name="IVAR")
    ),
    "text": lambda: text().encode(),
}
