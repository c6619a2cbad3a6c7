"""Model bundles, temperatures, probabilities and flags."""

from spectt.inference.bundle import bundled_models, load_model
from spectt.inference.contract import Model

__all__ = ["Model", "bundled_models", "load_model"]
