"""Fitting the `refined` model."""
