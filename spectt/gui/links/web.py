"""Addresses that show a star in SIMBAD or Aladin. Only its position goes into them."""

import math
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

from spectt.errors import SpecTTError


def _position(values: Mapping[str, Any]) -> str:
    ra, dec = values.get("RA"), values.get("DEC")
    if ra is None or dec is None or not math.isfinite(ra + dec):
        raise SpecTTError("This spectrum's file gives no position, so it cannot be looked up.")
    return f"{ra:.6f} {dec:+.6f}"


def simbad_url(values: Mapping[str, Any]) -> str:
    """Return SIMBAD's list of objects within 5 arcseconds of a row's ``RA`` and ``DEC``."""
    query = {"Coord": _position(values), "Radius": 5, "Radius.unit": "arcsec"}
    return f"https://simbad.cds.unistra.fr/simbad/sim-coo?{urlencode(query)}"


def aladin_url(values: Mapping[str, Any]) -> str:
    """Return Aladin Lite on the 6 arcminutes around a row's position, enough to show a nebula."""
    query = {"target": _position(values), "fov": 0.1, "survey": "CDS/P/DSS2/color"}
    return f"https://aladin.cds.unistra.fr/AladinLite/?{urlencode(query, quote_via=quote)}"
