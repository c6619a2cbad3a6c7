"""The light and dark themes. Widgets ask `colours` as they paint, so they follow any change."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from spectt.figures.palette import DARK, LIGHT, Palette

THEMES = ("system", "light", "dark")

_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window, _Role.Button, _Role.AlternateBase),
    "surface": (_Role.Base, _Role.ToolTipBase),
    "border": (_Role.Mid,),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Accent, _Role.Link),
}


def apply_theme(name: str) -> None:
    """Give the whole application one of `THEMES`."""
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    hints = QGuiApplication.styleHints()
    hints.setColorScheme(schemes.get(name, Qt.ColorScheme.Unknown))
    dark = schemes.get(name, hints.colorScheme()) == Qt.ColorScheme.Dark
    theme = DARK if dark else LIGHT

    palette = QPalette(QColor(theme.window))
    for ink, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(theme[ink]))
    palette.setColor(_Role.HighlightedText, QColor("white"))
    faded = QColor(theme.muted)
    faded.setAlphaF(0.65)
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, faded)
    # Fusion is the one style that takes a palette on every platform.
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    QApplication.setPalette(palette)
    # Fusion outlines a tick box in a darker shade, which is lost on a dark window.
    palette.setColor(_Role.Base, QColor(theme.border if dark else theme.surface).lighter(125))
    for kind in ("QCheckBox", "QRadioButton"):
        QApplication.setPalette(palette, kind)  # type: ignore[arg-type]


def colours() -> Palette:
    """Return the palette of the theme in use."""
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT
