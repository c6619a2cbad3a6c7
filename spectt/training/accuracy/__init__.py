"""Measuring both models on stars that training never saw."""
