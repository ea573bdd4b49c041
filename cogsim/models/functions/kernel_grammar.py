"""Kernels that are built from four base kernels by sums and products, and the moves that change one into another.

Unlike the expressions of kernel_expression.py, these may have brackets. In (SE + Lin) × Per, both products share one
periodic kernel with one period. `multiplied_out` gives the sum of products that the Gaussian process code evaluates.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from cogsim.models.functions.kernel_expression import KERNEL_ARGUMENTS, KernelFactor

# The base kernels' names in Duvenaud et al. (2013), in the order in which they are written, and their names in `gp`.
BASE_KERNELS = {"Lin": "linear", "SE": "rbf", "RQ": "rational-quadratic", "Per": "periodic"}
# What each adds to the BIC's count of parameters. A period counts twice, since it is chosen from about as many distinct
# periods as there are points. Otherwise one of them often fits a little of the noise, and is reported as a pattern.
PARAMETER_COUNTS = {"Lin": 3, "SE": 2, "RQ": 3, "Per": 4}


@dataclass(frozen=True)
class BaseKernel:
    """One of the base kernels, with the values of its parameters. A move leaves a new one without values."""

    name: str
    values: tuple[float, ...] = ()  # in the order of `parameter_names`, which begins with the amplitude

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return KERNEL_ARGUMENTS[BASE_KERNELS[self.name]]

    @property
    def parameters(self) -> dict[str, float]:
        return dict(zip(self.parameter_names, self.values, strict=True))

    def changed(self, changes: Mapping[str, float]) -> "BaseKernel":
        """Return a copy with new values for some parameters. Any that it does not have are ignored."""
        return BaseKernel(self.name, tuple(float(changes.get(name, old)) for name, old in self.parameters.items()))


@dataclass(frozen=True)
class Sum:
    operands: tuple["Kernel", ...]


@dataclass(frozen=True)
class Product:
    operands: tuple["Kernel", ...]


Kernel = BaseKernel | Sum | Product
AdditivePart = tuple[BaseKernel, ...]  # a product of base kernels
NOISE_ALONE = Sum(())  # the kernel that is zero everywhere, from which the search starts


class Move(NamedTuple):
    """One change to a kernel, in words and as its result."""

    words: str  # such as "multiply SE by Per"
    kernel: Kernel
    changed: Kernel  # the subexpression that was added to, multiplied, swapped or removed
    kind: str  # "add", "multiply", "swap" or "remove"


def combined(operator: type[Sum] | type[Product], operands: Sequence[Kernel]) -> Kernel:
    """Return the sum or product of the operands, in a standard order and without needless brackets."""
    flat: list[Kernel] = []
    for operand in operands:
        if isinstance(operand, Sum | Product) and (isinstance(operand, operator) or not operand.operands):
            flat += operand.operands
        else:
            flat.append(operand)
    order = list(BASE_KERNELS)
    flat.sort(key=lambda each: (len(base_kernels(each)), [order.index(base.name) for base in base_kernels(each)]))
    return flat[0] if len(flat) == 1 else operator(tuple(flat))


def base_kernels(kernel: Kernel) -> list[BaseKernel]:
    """Return the base kernels in the order in which they are written."""
    if isinstance(kernel, BaseKernel):
        return [kernel]
    return [base for operand in kernel.operands for base in base_kernels(operand)]


def with_each_base(kernel: Kernel, change: Callable[[BaseKernel], BaseKernel]) -> Kernel:
    """Return the kernel with `change` applied to each base kernel, in the order in which they are written."""
    if isinstance(kernel, BaseKernel):
        return change(kernel)
    return type(kernel)(tuple(with_each_base(operand, change) for operand in kernel.operands))


def formula_of(kernel: Kernel) -> str:
    """Write a kernel without its parameters, such as 'RQ + Per × (Lin + SE)'."""
    if isinstance(kernel, BaseKernel):
        return kernel.name
    if isinstance(kernel, Sum):
        return " + ".join(map(formula_of, kernel.operands)) or "noise alone"
    return " × ".join(
        f"({formula_of(each)})" if isinstance(each, Sum) else formula_of(each) for each in kernel.operands
    )


def parameter_count(kernel: Kernel, is_in_product: bool = False) -> int:
    """Return the kernel's effective number of parameters. The amplitudes of a product's operands count as one.

    Outside any product, Lin counts only for its slope, since the prior mean already gives the intercept.
    """
    if isinstance(kernel, BaseKernel):
        return 1 if kernel.name == "Lin" and not is_in_product else PARAMETER_COUNTS[kernel.name]
    if isinstance(kernel, Sum):
        return sum(parameter_count(operand, is_in_product) for operand in kernel.operands)
    return sum(parameter_count(operand, True) - 1 for operand in kernel.operands) + 1


def multiplied_out(kernel: Kernel) -> list[AdditivePart]:
    """Return the kernel's additive parts: the products of base kernels whose sum it is."""
    if isinstance(kernel, BaseKernel):
        return [(kernel,)]
    parts = [multiplied_out(operand) for operand in kernel.operands]
    if isinstance(kernel, Sum):
        return [part for each in parts for part in each]
    order = list(BASE_KERNELS)
    return [tuple(sorted(sum(choice, ()), key=lambda base: order.index(base.name))) for choice in product(*parts)]


def as_factors(kernel: Kernel) -> list[KernelFactor]:
    """Return the kernel as the factors of a sum of products, which is how `gp` holds a kernel."""
    return [
        KernelFactor(BASE_KERNELS[base.name], base.parameters, index == len(part) - 1)
        for part in multiplied_out(kernel)
        for index, base in enumerate(part)
    ]


def moves_from(kernel: Kernel, within: type[Sum] | type[Product] | None = None) -> Iterator[Move]:
    """Yield every kernel that is one move away. `within` is the operator of which `kernel` is an operand, if any.

    A move adds a base kernel to a subexpression, multiplies a subexpression by one, or swaps one base kernel for
    another (Duvenaud et al. 2013). Here a move may also remove a base kernel, give a periodic kernel another period,
    or replace a smooth factor of a product by an added trend.
    """
    formula = formula_of(kernel)
    factors = kernel.operands if isinstance(kernel, Product) else (kernel,)
    for name in BASE_KERNELS:
        new = BaseKernel(name)
        # Adding to one operand of a sum is the same as adding to the whole sum, and likewise for a product.
        if within is not Sum:
            words = f"add {name} to {formula}" if within else f"add {name}"
            yield Move(words, combined(Sum, [kernel, new]), kernel, "add")
        changes_nothing = name == "SE" and "SE" in map(formula_of, factors)  # SE × SE is another SE
        if within is not Product and kernel != NOISE_ALONE and not changes_nothing:
            yield Move(f"multiply {formula} by {name}", combined(Product, [kernel, new]), kernel, "multiply")
        if isinstance(kernel, BaseKernel) and name != kernel.name:
            yield Move(f"swap {formula} for {name}", new, kernel, "swap")
    if isinstance(kernel, BaseKernel):
        if kernel.name == "Per":
            yield Move("give Per another period", BaseKernel("Per"), kernel, "swap")
        return
    for index, operand in enumerate(kernel.operands):
        others = [*kernel.operands[:index], *kernel.operands[index + 1 :]]
        for move in moves_from(operand, type(kernel)):
            yield move._replace(kernel=combined(type(kernel), [*others, move.kernel]))
        if isinstance(operand, BaseKernel):
            yield Move(f"remove {operand.name} from {formula}", combined(type(kernel), others), operand, "remove")
        if isinstance(kernel, Product) and formula_of(operand) in ("SE", "RQ"):
            # Per includes a constant, so SE × Per can imitate a trend plus a pattern, and no other move undoes that.
            for name in ("Lin", "SE"):
                separated = combined(Sum, [combined(Product, others), BaseKernel(name)])
                yield Move(
                    f"replace the {formula_of(operand)} of {formula} by an added {name}", separated, operand, "add"
                )
