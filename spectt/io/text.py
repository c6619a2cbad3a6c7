"""Spectra in text tables, LAMOST's CSV export among them."""

import re
from functools import cache

import numpy as np

from spectt.errors import ReadError
from spectt.io import lamost, roles, text_table
from spectt.io.conventions import to_spectra
from spectt.io.options import NotASpectrum, ReadOptions
from spectt.io.raw import MAX_FILE_BYTES, Buffer, too_large
from spectt.io.text_layout import is_comment
from spectt.spectrum import MAX_PIXELS, Identity, Spectrum
from spectt.units import frame_in


def decode(data: Buffer, name: str, options: ReadOptions) -> list[Spectrum]:
    """Return the spectrum in a text table."""
    try:
        layout = text_table.sniff(bytes(data[: 2**21]))
    except ReadError as problem:
        # What may be a spectrum, damaged or saved as UTF-16, is not passed over as a stray.
        likely = re.search(rb"(?is)^\xff\xfe|^\xfe\xff|wave.{0,40}flux", data[:4096])
        raise (ReadError if likely else NotASpectrum)(str(problem)) from None
    found = roles.find_roles(layout.names)
    numeric = [at for at, holds_numbers in enumerate(layout.numeric) if holds_numbers]

    @cache
    def table(wanted: tuple[int, ...]) -> dict[str, np.ndarray]:
        if len(data) > MAX_FILE_BYTES:
            raise ReadError(too_large(MAX_FILE_BYTES))
        content = bytes(data)
        if max(content.count(b"\n"), content.count(b"\r")) > MAX_PIXELS:
            raise ReadError(f"it has over {MAX_PIXELS:,} lines, which is the limit; bin it")
        return text_table.read_table(content, {layout.names[at]: float for at in wanted}, layout)

    def column(at: int) -> np.ndarray:
        return table(tuple(found.values()) if roles.is_named(found) else (at,))[layout.names[at]]

    # ECSV gives the units in its comments.
    stated: dict[str, str] = dict(
        re.findall(r"name: (\w+), unit: ([^,}]+)", "\n".join(layout.preamble))
    )

    def unit_of(at: int) -> str:
        return layout.units[at] or stated.get(layout.names[at], "")

    if roles.is_named(found):
        pixels = roles.named_pixels(found, column, layout.names, unit_of)[0]
    else:
        pixels = roles.unnamed_pixels(numeric, column, layout.names, unit_of)
    if any(label.lower().startswith("fluxsmooth") for label in layout.names):
        who = Identity(file=name)
        return [Spectrum(pixels.wavelength, pixels.flux, None, who, lamost.RESOLVING_POWER)]
    keywords = _keywords(layout.preamble)
    return to_spectra([pixels], lambda key: keywords.get(key, ""), name, options)


def _keywords(preamble: tuple[str, ...]) -> dict[str, str]:
    """Return what the lines above the data say, as FITS keywords."""
    keywords, prose = {}, []
    for line in (line[:500] for line in preamble):
        text = line.lstrip("#%!\\/ ") if is_comment(line) else line
        if card := re.match(r"([\w-]+) *[=:] *(?:'([^']*)'|([^/]*))", text):
            keywords[card[1].upper()] = (card[2] or card[3] or "").strip(" ,;\t")
        if power := re.search(
            r"(?:\bR|(?i:resolving.power|resolution)) *[=:~≈] *(\d{3,7})\b", text
        ):
            keywords["SPEC_RES"] = power[1]
        if not card or "wave" in text.lower():
            prose.append(text)
    keywords.setdefault("MEDIUM", frame_in(" ".join(prose)) or "")
    return keywords
