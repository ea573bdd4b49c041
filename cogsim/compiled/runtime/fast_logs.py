"""Fast logs and exponentials for inner loops, where calls to the C library would take a third of a sweep's time."""

import math

import numpy as np

from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import inlined

MAX_PRODUCT = 1e150  # two numbers between 1 / this and this can be multiplied without overflow or underflow
NEGLIGIBLE_LOG_RATIO = 37  # adding e to minus this to 1 gives 1, after rounding
LOG_2 = math.log(2)
TABLE_SIZE = 256  # the entries in each of the tables below, which cover the range from 1 to 2
MIDPOINTS = 1 + (np.arange(TABLE_SIZE) + 0.5) / TABLE_SIZE
INVERSES = 1 / MIDPOINTS
LOGS = np.log(MIDPOINTS)
POWERS = 2 ** (np.arange(TABLE_SIZE) / TABLE_SIZE)


@inlined
def quick_log(x: float) -> float:
    """Return log x, correct to rounding, for x from 1e-300 to 1e300.

    It writes x as 2ⁿ · m · (1 + r), with r small. log m comes from a table, and log(1 + r) from its Taylor series.
    """
    bits = np.float64(x).view(np.int64)
    entry = (bits >> 44) & (TABLE_SIZE - 1)  # the first 8 bits of the mantissa
    mantissa = np.int64(bits & (2**52 - 1) | 1023 << 52).view(np.float64)
    r = (mantissa - MIDPOINTS[entry]) * INVERSES[entry]
    series = r + r * r * (-1 / 2 + r * (1 / 3) + r * r * (-1 / 4 + r * (1 / 5)))
    exponent = (bits >> 52) - 1023
    return float(exponent * LOG_2 + LOGS[entry] + series)


@inlined
def quick_exp(x: float) -> float:
    """Return eˣ, correct to rounding, for x from -700 to 0.

    It writes eˣ as 2ⁿ · m · eʳ, with r small. m comes from a table, and eʳ from its Taylor series.
    """
    steps = int(x * (TABLE_SIZE / LOG_2) - 0.5)
    r = x - steps * (LOG_2 / TABLE_SIZE)
    series = 1 + r + r * r * (1 / 2 + r * (1 / 6) + r * r * (1 / 24))
    power_of_two = np.int64((steps // TABLE_SIZE + 1023) << 52).view(np.float64)
    return float(power_of_two * POWERS[steps & (TABLE_SIZE - 1)] * series)


@inlined
def log_add(first: float, second: float) -> float:
    """Return log(a + b), given log a and log b, without overflow or underflow."""
    high, low = max(first, second), min(first, second)
    return high + quick_log(1 + quick_exp(low - high)) if low > high - NEGLIGIBLE_LOG_RATIO else high


@inlined
def multiply_product(logs: float, product: float, factor: float) -> tuple[float, float]:
    """Multiply a long product, which is kept as exp(`logs`) · `product`, by one more factor, and return the new pair.

    Logs are slow, so `product` is moved into `logs` only when it is in danger of overflow or underflow.
    """
    product *= factor
    if 1 / MAX_PRODUCT < product < MAX_PRODUCT:
        return logs, product
    return logs + log(product), 1.0
