"""The state of the kernel search, which is the path that it has taken, and that state as plain arrays for saving."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.models.base.markov_chain import checked_array
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.functions.kernel_fitting import KernelFit
from cogsim.models.functions.kernel_grammar import BASE_KERNELS, NOISE_ALONE, BaseKernel, Kernel, Product, Sum

NODE_KINDS = (*BASE_KERNELS, "sum", "product")
NODE_WIDTH = 4  # its kind, and then a base kernel's values or an operator's number of operands
DAMAGED = "The saved run is damaged: its 'kernels' cannot be read."


@dataclass
class KernelSearchState(OnePassState):
    """The rounds so far. The kernels are fitted to standardised points, and the scores are for those too."""

    path: list[KernelFit]  # noise alone, and then the kernel that each round kept. The last round may have kept none
    tried: np.ndarray  # candidates × 2: the round in which each was tried, and its BIC

    @property
    def best(self) -> KernelFit:
        return self.path[-1]


def state_as_arrays(state: KernelSearchState) -> Arrays:
    return {
        "seen": np.array(state.seen),
        "kernels": np.array([node for fit in state.path for node in nodes_of(fit.kernel)], dtype=float),
        "noise": np.array([fit.noise_sd for fit in state.path]),
        "log_evidence": np.array([fit.log_evidence for fit in state.path]),
        "tried": state.tried.copy(),
    }


def state_from_arrays(arrays: Arrays) -> KernelSearchState:
    noise = checked_array(arrays, "noise", (None,), 1e-100, 1e100).tolist()
    log_evidence = checked_array(arrays, "log_evidence", (len(noise),), -1e300, 1e300).tolist()
    nodes = iter(checked_array(arrays, "kernels", (None, NODE_WIDTH), -1e100, 1e100).tolist())
    path = [KernelFit(read_kernel(nodes), *each) for each in zip(noise, log_evidence, strict=True)]
    if not path or path[0].kernel != NOISE_ALONE:
        raise InputError(DAMAGED)
    seen = int(checked_array(arrays, "seen", (), len(path) - 1, len(path)))
    return KernelSearchState(seen, path, checked_array(arrays, "tried", (None, 2), -1e300, 1e300).astype(float))


def nodes_of(kernel: Kernel) -> Iterator[list[float]]:
    """Yield a row of numbers for each base kernel, sum and product. An operator comes before its operands."""
    if isinstance(kernel, BaseKernel):
        yield [NODE_KINDS.index(kernel.name), *kernel.values, 0][:NODE_WIDTH]
        return
    yield [NODE_KINDS.index("sum" if isinstance(kernel, Sum) else "product"), len(kernel.operands), 0, 0]
    for operand in kernel.operands:
        yield from nodes_of(operand)


def read_kernel(nodes: Iterator[list[float]]) -> Kernel:
    """Read one kernel from the rows that `nodes_of` made."""
    code, *values = next(nodes, [-1.0])
    if code not in range(len(NODE_KINDS)):
        raise InputError(DAMAGED)
    kind = NODE_KINDS[int(code)]
    if kind not in BASE_KERNELS:
        operands = tuple(read_kernel(nodes) for _ in range(int(values[0])))
        if kind == "product" and not operands:
            raise InputError(DAMAGED)
        return Sum(operands) if kind == "sum" else Product(operands)
    base = BaseKernel(kind, tuple(values[: len(BaseKernel(kind).parameter_names)]))
    if any(value <= 0 for name, value in base.parameters.items() if name != "centre"):
        raise InputError(DAMAGED)
    return base
