"""The colours of the window and the figures.

The hues are Okabe and Ito's, which colour-blind readers can tell apart, darkened or lightened to
stand out from each background. Whatever has a colour also has a shape, a dash or a word.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Palette:
    """Hex colours by role. A drawing names a role (its *ink*), never a colour."""

    window: str
    surface: str
    border: str
    text: str
    muted: str
    accent: str
    data: str
    fit: str
    gaussian: str
    feature: str
    continuum: str
    nebular: str
    flawed: str
    candidate: str
    ctts: str
    accept: str
    reject: str
    unsure: str
    warning: str

    def __getitem__(self, ink: str) -> str:
        return str(getattr(self, ink))


LIGHT = Palette(
    window="#f3f4f6",
    surface="#ffffff",
    border="#d3d7de",
    text="#1c2129",
    muted="#646c79",
    accent="#0b6bb0",
    data="#262c36",
    fit="#d55e00",
    gaussian="#0072b2",
    feature="#3d9be0",
    continuum="#e69f00",
    nebular="#007d5c",
    flawed="#b0478c",
    candidate="#0072b2",
    ctts="#c45200",
    accept="#0072b2",
    reject="#b84400",
    unsure="#6d6875",
    warning="#8f5f00",
)

DARK = Palette(
    window="#22262d",
    surface="#191c22",
    border="#3a404b",
    text="#e3e6eb",
    muted="#98a1af",
    accent="#3b8fd0",
    data="#d9dee6",
    fit="#ff9147",
    gaussian="#56b4e9",
    feature="#56b4e9",
    continuum="#e6b54a",
    nebular="#3cc9a0",
    flawed="#e394c2",
    candidate="#56b4e9",
    ctts="#ff9147",
    accept="#56b4e9",
    reject="#ff9147",
    unsure="#b5b0bd",
    warning="#f0c75e",
)

VERDICT_MARKS = {"accept": "✓", "reject": "✗", "unsure": "?"}
