"""Any FITS file but LAMOST's low resolution: the surveys, then tables, then images."""

from collections.abc import Sequence
from dataclasses import replace

from spectt.errors import ReadError
from spectt.io import fits_images, roles, surveys
from spectt.io.conventions import Pixels, check_size, to_spectra
from spectt.io.fits_data import Table, header_of, is_image, is_table
from spectt.io.hdus import Hdu
from spectt.io.options import NotASpectrum, ReadOptions
from spectt.io.raw import Buffer
from spectt.spectrum import Spectrum
from spectt.units import frame_in


def decode(data: Buffer, hdus: Sequence[Hdu], name: str, options: ReadOptions) -> list[Spectrum]:
    """Return the spectra in a FITS file."""
    if spectra := surveys.decode(data, hdus, name):
        return spectra
    tables = [Table(data, hdu) for hdu in hdus if is_table(hdu)]
    named = [table for table in tables if roles.is_named(roles.find_roles(table.names))]
    if named:
        pieces: list[Pixels] = []
        for table in named:
            pieces += _table_pieces(table)
            check_size(len(pieces), max(len(piece.flux) for piece in pieces))
        return to_spectra(pieces, header_of(named[0].hdu, hdus[0]), name, options)
    if images := list(filter(is_image, hdus)):
        pieces = fits_images.pieces(data, images)
        return to_spectra(pieces, header_of(images[0], hdus[0]), name, options)
    if any(table.hdu.text("ZIMAGE") == "T" for table in tables):
        raise ReadError("its image is tile-compressed; unpack it with funpack")
    if not tables or hdus[0].text("TELESCOP") == "LAMOST":
        raise ReadError(
            "the file is cut off or damaged: no spectrum follows its header; get it again"
        )
    raise NotASpectrum(
        f"its table has no wavelength and flux, only {', '.join(tables[0].names[:8])}; "
        "if it is a spectrum, name the columns so"
    )


def _table_pieces(table: Table) -> list[Pixels]:
    found = roles.find_roles(table.names)
    pieces = roles.named_pixels(found, table.column, table.names, table.unit)
    # In ESO's standard, plain "em.wl" is vacuum.
    meaning = table.hdu.text(f"TUCD{found['wavelength'] + 1}")
    frame = frame_in(meaning) or ("vacuum" if meaning.startswith("em.wl") else None)
    return [replace(piece, frame=piece.frame or frame) for piece in pieces]
