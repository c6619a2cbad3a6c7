"""The `refined` thermometer: a small neural network on the photosphere's coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from spectt.columns import Caution
from spectt.inference.contract import Estimate
from spectt.inference.trees import Trees
from spectt.measure import Measurements
from spectt.measure.basis import bundled_basis
from spectt.measure.draws import normal_draws
from spectt.measure.line import cautions
from spectt.measure.photosphere import Photosphere

DRAWS = 500
#: The outputs are 10 ln(Teff / 4500 K), (log g - 4) / 2, and the share of light from veiling.
_PIVOT_TEFF = 4500.0
#: What the trees that predict the model's own errors read, in this order.
ERROR_INPUTS = ("Teff", "logg", "veiling", "photon", "match", "chi2", "blue", "red", "sigma")
_VEILED_SHARE, _GIANT_GRAVITY = 0.17, 3.0


def to_outputs(teff: np.ndarray, logg: np.ndarray, veiling: np.ndarray) -> np.ndarray:
    """Return what the network should give, as (star, output), for stars with this truth."""
    return np.stack([10 * np.log(teff / _PIVOT_TEFF), (logg - 4) / 2, veiling / (1 + veiling)], 1)


def network_inputs(coefficients: np.ndarray, context: np.ndarray) -> np.ndarray:
    """Return (spectrum, input, draw) for (spectrum, component, draw) coefficients.

    Veiling and metallicity mostly scale the coefficients, so their size is an input of its own.
    """
    count, size, draws = coefficients.shape
    inputs = np.empty((count, size + 1 + context.shape[1], draws), np.float32)
    power = np.einsum("nkd,nkd->nd", coefficients, coefficients) / np.float32(size) + 1e-4
    np.multiply(coefficients, power[:, None] ** -0.5, out=inputs[:, :size])
    inputs[:, size] = np.log(power)
    inputs[:, size + 1 :] = context[:, :, None]
    return inputs


def context_of(fit: Photosphere) -> np.ndarray:
    """Return how much the blue, the middle and the red of each spectrum could tell the fit."""
    parts = np.add.reduceat(fit.noise_weights, [0, 122, 190], axis=1) / np.float32(60)
    return np.asarray(np.log10(np.minimum(parts, 1000) + 1) - 2)


@dataclass(frozen=True, eq=False)
class Network:
    """Layers with rectified hidden units; each is a matrix whose last column is its bias."""

    layers: tuple[np.ndarray, ...]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Return (spectrum, output, draw) for (spectrum, input, draw)."""
        count, size, draws = inputs.shape
        outputs = np.empty((count, len(self.layers[-1]), draws), np.float32)
        # One spectrum at a time stays in cache. A last row of ones carries the bias.
        values = [np.ones((layer.shape[1], draws), np.float32) for layer in self.layers]
        for row in range(count):
            values[0][:size] = inputs[row]
            for layer, given, hidden in zip(self.layers, values, values[1:], strict=False):
                np.matmul(layer, given, out=hidden[:-1])
                np.maximum(hidden, 0, out=hidden)
            np.matmul(self.layers[-1], values[-1], out=outputs[row])
        return outputs


def raw_estimates(
    network: Network, measured: Measurements
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the `ERROR_INPUTS` with the photon error of log g, and the draws of Teff."""
    fit = measured.photosphere
    drawn = fit.coefficient_noise() @ normal_draws(fit.coefficients.shape[1], DRAWS + 1)
    drawn[:, :, 0] = 0
    drawn += fit.coefficients[:, :, None]
    context = context_of(fit)
    outputs = network(network_inputs(drawn, context))
    teff = _PIVOT_TEFF * np.exp(np.clip(outputs[:, 0], -20, 20) / 10)
    # The value is the spectrum's own: the mean of the draws would count its noise twice.
    draws = teff[:, 1:] + (teff[:, :1] - teff[:, 1:].mean(axis=1, keepdims=True))
    raw = {
        "Teff": teff[:, 0],
        "logg": 4 + 2 * outputs[:, 1, 0],
        "veiling": outputs[:, 2, 0],
        "photon": draws.std(axis=1),
        "photon_logg": 2 * outputs[:, 1, 1:].std(axis=1),
        "match": fit.match,
        "chi2": fit.chi2,
        "blue": context[:, 0],
        "red": context[:, 2],
        "sigma": measured.stack.sigma,
    }
    return raw, draws


def error_inputs(raw: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the (spectrum, input) table that the error trees read."""
    return np.stack([raw[name] for name in ERROR_INPUTS], axis=1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class NetworkThermometer:
    """Teff and gravity from the whole spectrum.

    Attributes
    ----------
    teff_error
        Gives the log of the whole error in K, as stars unseen in training showed it.
    repeat_scale, repeat_floor
        Turn the scatter of the draws into that of real repeat observations; the floor is in K.
    largest_error
        No temperature is given whose error exceeds this, in K.
    """

    kind: ClassVar[str] = "network"

    network: Network
    teff_error: Trees
    repeat_scale: float
    repeat_floor: float
    coolest_validated: float
    limits: tuple[float, float] = (2500.0, 6500.0)
    largest_error: float = 450.0

    def estimate(self, measured: Measurements) -> Estimate:
        """Estimate each spectrum's temperature and gravity."""
        raw, draws = raw_estimates(self.network, measured)
        teff, logg = raw["Teff"], raw["logg"]
        photon = np.hypot(self.repeat_scale * raw["photon"], self.repeat_floor)
        error = np.maximum(np.exp(self.teff_error.predict(error_inputs(raw))), photon)
        # A hot star is out of range however loosely its temperature is known.
        known = (error < self.largest_error) | (teff - error > self.limits[1])
        emitting = measured.rows["EW_Ha"] < -5
        gravity_error = np.hypot(raw["photon_logg"], 0.05)
        rows = {
            "Teff": np.where(known, teff, np.nan),
            "e_Teff": error,
            "e_Teff_phot": photon,
            "logg": logg,
            "e_logg": gravity_error,
            "warnings": cautions(
                {
                    Caution.likely_veiling: emitting & (raw["veiling"] > _VEILED_SHARE),
                    Caution.likely_giant: logg < _GIANT_GRAVITY,
                }
            ),
        }
        return Estimate(rows, draws)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the settings and arrays to store."""
        settings = {
            "inputs": ["photosphere coefficients", *ERROR_INPUTS],
            "basis": bundled_basis().fingerprint,
            "layers": len(self.network.layers),
            "limits": list(self.limits),
            **{name: float(getattr(self, name)) for name in _NUMBERS},
        }
        arrays = {f"layer{index}": layer for index, layer in enumerate(self.network.layers)}
        return settings, arrays | self.teff_error.arrays()

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the thermometer, raising ValueError if it is inconsistent."""
        basis = bundled_basis()
        if settings["basis"] != basis.fingerprint:
            raise ValueError("it was trained on another basis of stars than this SpecTT has")
        rest = dict(arrays)
        layers = [
            rest.pop(f"layer{index}").astype(np.float32) for index in range(settings["layers"])
        ]
        sizes = [len(basis.components) + 4, *(len(layer) for layer in layers)]
        shapes = [(after, before + 1) for before, after in pairwise(sizes)]
        finite = all(np.isfinite(layer).all() for layer in layers)
        trees = Trees(**rest)
        if not finite or sizes[-1] != 3 or shapes != [layer.shape for layer in layers]:
            raise ValueError("its network's layers do not fit together")
        if trees.input_count > len(ERROR_INPUTS):
            raise ValueError("its error trees need unknown inputs")
        low, high = map(float, settings["limits"])
        numbers = {name: float(settings[name]) for name in _NUMBERS}
        return cls(Network(tuple(layers)), trees, limits=(low, high), **numbers)


_NUMBERS = ("repeat_scale", "repeat_floor", "coolest_validated", "largest_error")
