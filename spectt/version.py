"""The version of SpecTT."""

__version__ = "0.1.0"
