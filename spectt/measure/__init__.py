"""Measurements that do not depend on any model."""

from spectt.measure.measurements import Measurements, measure

__all__ = ["Measurements", "measure"]
