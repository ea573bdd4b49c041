"""Logs for inner loops, where calling the C library costs a third of a sweep."""

import math

import numpy as np

from cogsim.compiled.runtime.jit import inlined

SAFE = 1e150  # a product within this of 1 can take another factor that is too
UNFELT = 37  # e to minus this, added to 1, leaves 1
LOG_2 = math.log(2)
STEPS = 256  # of the tables, from 1 to 2
MIDDLES = 1 + (np.arange(STEPS) + 0.5) / STEPS
INVERSES, LOGS, POWERS = 1 / MIDDLES, np.log(MIDDLES), 2 ** (np.arange(STEPS) / STEPS)


@inlined
def quick_log(x: float) -> float:
    """x = 2ᵉ · m · (1 + r), with log m from a table and a series for the rest. For x from 1e-300 to 1e300."""
    bits = np.float64(x).view(np.int64)
    step, mantissa = (bits >> 44) & (STEPS - 1), np.int64(bits & (2**52 - 1) | 1023 << 52).view(np.float64)
    r = (mantissa - MIDDLES[step]) * INVERSES[step]
    series = r + r * r * (-1 / 2 + r * (1 / 3) + r * r * (-1 / 4 + r * (1 / 5)))
    return float(((bits >> 52) - 1023) * LOG_2 + LOGS[step] + series)


@inlined
def quick_exp(x: float) -> float:
    """eˣ = 2ᵉ · m · eʳ, likewise. For x from -700 to 0."""
    steps = int(x * (STEPS / LOG_2) - 0.5)
    r = x - steps * (LOG_2 / STEPS)
    series = 1 + r + r * r * (1 / 2 + r * (1 / 6) + r * r * (1 / 24))
    return float(np.int64((steps // STEPS + 1023) << 52).view(np.float64) * POWERS[steps & (STEPS - 1)] * series)


@inlined
def log_add(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high + quick_log(1 + quick_exp(low - high)) if low > high - UNFELT else high


@inlined
def times(logs: float, product: float, factor: float) -> tuple[float, float]:
    """A long product, kept as e to `logs` times `product`. A log is taken only to stay in range."""
    product *= factor
    if 1 / SAFE < product < SAFE:
        return logs, product
    return logs + math.log(product), 1.0
