"""A fitted kernel in the data's own units, as an expression for `gp` and as a sentence for each additive part.

The sentences follow from what multiplying does. Per makes a part repeat, SE or RQ lets its shape change over a
distance, and Lin makes its size change with x.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.engine.params import as_text
from cogsim.models.functions.kernel_expression import write_kernel
from cogsim.models.functions.kernel_grammar import AdditivePart, BaseKernel, Product, Sum, as_factors

MIN_SIZE_RATIO = 1.05  # a part whose size changes by less than this over the data is said to keep nearly the same size


class Units(NamedTuple):
    """The means and standard deviations by which x and y were standardised."""

    x_mean: float
    x_sd: float
    y_mean: float
    y_sd: float


def in_data_units(part: AdditivePart, units: Units) -> AdditivePart:
    """Convert a part that was fitted to standardised points. Its first factor takes the amplitude of the whole."""
    amplitude = units.y_sd
    converted = []
    for base in part:
        values = base.parameters
        amplitude *= values["amplitude"]
        if base.name == "Lin":
            amplitude /= units.x_sd
            centre = units.x_mean + values["centre"] * units.x_sd
            changes = {"centre": centre, "offset": values["offset"] * units.x_sd * units.x_sd}
        else:
            name = "period" if base.name == "Per" else "lengthscale"
            changes = {name: values[name] * units.x_sd}
        converted.append(base.changed(changes | {"amplitude": 1.0}))
    return (converted[0].changed({"amplitude": amplitude}), *converted[1:])


def gp_expression(parts: list[AdditivePart], units: Units, digits: int) -> str:
    """Return the sum of these parts as an expression that `gp` accepts, in the data's units."""
    return write_kernel(as_factors(Sum(tuple(Product(in_data_units(part, units)) for part in parts))), digits)


def describe_part(part: AdditivePart, units: Units, x_name: str, x: np.ndarray, rise: float) -> str:
    """Describe an additive part in a sentence.

    `rise` is how much its posterior mean changes from the lowest `x` to the highest. Both are standardised.
    """
    lines = [base for base in part if base.name == "Lin"]
    smooth = [base for base in part if base.name in ("SE", "RQ")]
    periods = [as_text(base.parameters["period"] * units.x_sd, 3) for base in part if base.name == "Per"]
    if not smooth and not periods:
        if len(lines) > 1:
            return f"{'A parabola' if len(lines) == 2 else f'A polynomial of degree {len(lines)}'}."
        slope = rise / np.ptp(x) * units.y_sd / units.x_sd
        direction = "rises" if slope > 0 else "falls"
        return f"A straight line that {direction} by {as_text(float(abs(slope)), 3)} for each unit of {x_name}."
    clauses = []
    if smooth:
        # The squared inverse lengthscales of a product add up.
        lengthscale = sum(base.parameters["lengthscale"] ** -2 for base in smooth) ** -0.5
        distance = f"about {as_text(lengthscale * units.x_sd, 2)} units of {x_name}"
        if any(base.name == "RQ" for base in smooth):
            distance = f"several scales, around {as_text(lengthscale * units.x_sd, 2)} units of {x_name}"
    if periods:
        if len(periods) == 1:
            subject = f"A pattern that repeats with a period of {periods[0]}"
        else:
            subject = f"A pattern that combines periods of {' and '.join(periods)}"
        if smooth:
            clauses.append(f"whose shape changes over {distance}")
    elif lengthscale < np.median(np.diff(np.unique(x))):
        subject = "Variation that differs from each x to the next, much as noise does"
    else:
        subject = f"A smooth function that varies over {distance}"
    if lines:
        clauses.append(describe_size(lines, units, x_name, x))
    return f"{', '.join([subject, ' and '.join(clauses)]) if clauses else subject}."


def describe_size(lines: list[BaseKernel], units: Units, x_name: str, x: np.ndarray) -> str:
    """Say how multiplying by these linear kernels changes the size of a part over the range of the standardised x."""
    grid = np.linspace(x.min(), x.max(), 201)
    variances = [base.parameters["offset"] + (grid - base.parameters["centre"]) ** 2 for base in lines]
    size = np.sqrt(np.prod(variances, axis=0))
    if size.max() < MIN_SIZE_RATIO * size.min():
        return "whose swings stay nearly the same size"
    if len(lines) > 1:
        return f"whose swings change in size as a polynomial of degree {len(lines)} in {x_name}"
    smallest = float(grid[size.argmin()])
    if min(size[0], size[-1]) - size.min() < 0.05 * np.ptp(size):  # it is smallest at or near an end
        return f"whose swings {'grow' if size[-1] > size[0] else 'shrink'} as {x_name} increases"
    decimals = 1 - math.floor(math.log10(np.ptp(x) * units.x_sd))
    place = round(units.x_mean + smallest * units.x_sd, decimals) + 0.0
    return f"whose swings grow on either side of {x_name} = {as_text(place, 12)}"
