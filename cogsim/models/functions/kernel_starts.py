"""The values from which the parameters of a candidate kernel start, before they are fitted.

Old parameters start where they were (Duvenaud et al. 2013). The new base kernel gets several starts. The paper draws
them at random, but here they come from a grid and from periodograms, since a random period is seldom near enough.
"""

from collections.abc import Iterator

import numpy as np

from cogsim import compiled, progress
from cogsim.models.functions.kernel_fitting import NOISE_RANGE, KernelFit, KernelFitter
from cogsim.models.functions.kernel_grammar import (
    BaseKernel,
    Kernel,
    Move,
    Product,
    base_kernels,
    with_each_base,
)

LENGTHSCALES = 5  # how many are tried, from the spacing of the points to the range of x
STARTS = 2  # how many of the new base kernel's starts are kept
PEAKS = 2  # how many peaks of each periodogram are tried as periods
FREQUENCY_STEP = 0.1  # of the periodograms, in cycles over the range of x
MAX_CYCLES = 2000
FREQUENCIES_AT_ONCE = 500


def promising_periods(fitter: KernelFitter, fit: KernelFit) -> list[float]:
    """Return periods at which a wave would explain what the `fit` does not, or what a straight line does not.

    Twice and three times the best period are included, since the strongest wave may be a harmonic of the true pattern.
    So are the periods that the fit already has, and their halves and doubles.
    """
    periods = []
    for kernel, noise_sd in ((fit.kernel, fit.noise_sd), (BaseKernel("Lin", (1.0, 1.0, 0.0)), 1.0)):
        cycles, powers = periodograms(fitter, kernel, noise_sd)
        for power in powers:
            padded = np.r_[-np.inf, power, -np.inf]
            peaks = np.flatnonzero((power > padded[:-2]) & (power >= padded[2:]))
            best = fitter.span / cycles[peaks[np.argsort(-power[peaks], kind="stable")[:PEAKS]]]
            periods += best.tolist()
        periods += [*(2 * best[:1]), *(3 * best[:1])]
    for base in base_kernels(fit.kernel):
        if base.name == "Per":
            periods += [base.parameters["period"] * ratio for ratio in (1, 1 / 2, 1 / 3, 2)]
    distinct: list[float] = []
    for period in periods:
        is_new = all(abs(fitter.span / period - fitter.span / other) > FREQUENCY_STEP / 2 for other in distinct)
        if is_new and fitter.shortest_period <= period <= fitter.longest_period:
            distinct.append(float(period))
    return distinct


def periodograms(fitter: KernelFitter, kernel: Kernel, noise_sd: float) -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies, in cycles over the range of x, and how much a wave of each adds to this Gaussian process.

    That is the fall in the squared standardised errors when the wave is fitted by generalised least squares. The first
    row is for a wave of constant size, and the second for one whose size changes linearly with x. The first has sharper
    peaks, but it misses a wave that shrinks to nothing and then grows again upside down.
    """
    posterior = fitter.posterior(kernel, noise_sd)
    x = fitter.x[:, 0]
    most = min(fitter.span / fitter.shortest_period, MAX_CYCLES)
    cycles = np.arange(fitter.span / fitter.longest_period, most + FREQUENCY_STEP / 2, FREQUENCY_STEP)
    powers = np.empty((2, len(cycles)))
    for first in range(0, len(cycles), FREQUENCIES_AT_ONCE):
        progress.report()
        batch = slice(first, first + FREQUENCIES_AT_ONCE)
        phases = np.outer(2 * np.pi * cycles[batch] / fitter.span, x)
        cosine, sine = np.cos(phases), np.sin(phases)
        waves = np.stack([cosine, sine, x * cosine, x * sine], axis=1)  # frequencies × 4 × points
        waves = compiled.runtime.lapack.solve_triangular(posterior.cholesky, waves.reshape(-1, len(x)))
        waves = waves.reshape(-1, 4, len(x))
        for power, terms in zip(powers, (waves[:, :2], waves), strict=True):
            projections = terms @ posterior.standardised_errors
            inverses = np.linalg.pinv(terms @ terms.transpose(0, 2, 1), 1e-8, hermitian=True)
            power[batch] = np.einsum("fi,fij,fj->f", projections, inverses, projections)
    return cycles, powers


def starts_of(fitter: KernelFitter, move: Move, before: KernelFit, periods: list[float]) -> list[KernelFit]:
    """Return the few starts with the highest evidence, for the kernel that a move makes from the fit `before`."""
    new = next((base for base in base_kernels(move.kernel) if not base.values), None)
    if new is None:
        # Removing a factor of a product takes its amplitude away too, so the second start restores the whole's size.
        kernels = [move.kernel, scaled(move.kernel, prior_sd(fitter, before.kernel) / prior_sd(fitter, move.kernel))]
        return [best_start(fitter, kernels, before.noise_sd)]
    if move.kind == "add":  # a new term may be as small as the noise, or as large as y
        sizes = [before.noise_sd, 1.0]
    else:  # the subexpression keeps its size
        sizes = [1.0 if move.kind == "multiply" else prior_sd(fitter, move.changed)]

    def ranked_starts(kernel: Kernel) -> list[KernelFit]:
        starts = []
        for shape in shapes_of(fitter, new.name, move, periods):
            amplitudes = np.array(sizes) / prior_sd(fitter, shape)
            kernels = [with_new_base(kernel, shape.changed({"amplitude": each})) for each in amplitudes]
            starts.append(best_start(fitter, kernels, before.noise_sd))
        return sorted(starts, key=lambda start: -start.log_evidence)

    starts = ranked_starts(move.kernel)[:STARTS]
    if new.name == "Per" and all(base.name != "Per" for base in base_kernels(before.kernel)):
        # Until now a short lengthscale may have been following each cycle, which leaves Per nothing to explain.
        smoother = with_each_base(
            move.kernel, lambda base: base.changed({"lengthscale": fitter.span}) if base.values else base
        )
        if smoother != move.kernel:
            starts += ranked_starts(smoother)[:1]
    return starts


def best_start(fitter: KernelFitter, kernels: list[Kernel], noise_sd: float) -> KernelFit:
    return max((at_best_scale(fitter, kernel, noise_sd) for kernel in kernels), key=lambda fit: fit.log_evidence)


def shapes_of(fitter: KernelFitter, name: str, move: Move, periods: list[float]) -> Iterator[BaseKernel]:
    """Yield base kernels of one kind and of amplitude 1, which differ in their other parameters."""
    old = move.changed.parameters if isinstance(move.changed, BaseKernel) and move.kind == "swap" else {}
    if name == "Per":
        for period in periods:
            if period != old.get("period"):
                yield BaseKernel(name, (1.0, 1.0, period))
    elif name == "Lin":
        for centre in np.linspace(fitter.x.min(), fitter.x.max(), 5).tolist():
            yield BaseKernel(name, (1.0, 0.1, centre))
        yield BaseKernel(name, (1.0, 10.0, 0.0))  # this one is nearly constant
    else:
        lengthscales = np.geomspace(2 * fitter.spacing, fitter.span, LENGTHSCALES).tolist()
        if "lengthscale" in old and "period" not in old:
            lengthscales.append(old["lengthscale"])
        for lengthscale in lengthscales:
            yield BaseKernel(name, (1.0, lengthscale) if name == "SE" else (1.0, lengthscale, 1.0))


def with_new_base(kernel: Kernel, new: BaseKernel) -> Kernel:
    """Return the kernel with `new` in place of the base kernel that has no values yet."""
    return with_each_base(kernel, lambda base: base if base.values else new)


def prior_sd(fitter: KernelFitter, kernel: Kernel) -> float:
    """Return the typical size, over the points, of a function that is drawn from this kernel."""
    return float(np.sqrt(fitter.prior(kernel).kernel_diagonal(fitter.x).mean()))


def at_best_scale(fitter: KernelFitter, kernel: Kernel, noise_sd: float) -> KernelFit:
    """Return the fit in which the kernel's amplitude and the noise are multiplied by the factor that suits y best.

    That factor is the root mean square of the standardised errors, so it takes no further factorisation to find.
    """
    posterior = fitter.posterior(kernel, noise_sd)
    count = len(fitter.y)
    squared_errors = float(posterior.standardised_errors @ posterior.standardised_errors)
    scale = NOISE_RANGE.clipped(noise_sd * np.sqrt(squared_errors / max(count, 1))) / noise_sd
    gain = squared_errors * (1 - scale**-2) / 2 - count * np.log(scale)
    return KernelFit(scaled(kernel, scale), float(noise_sd * scale), float(posterior.log_evidence + gain))


def scaled(kernel: Kernel, factor: float) -> Kernel:
    """Return the kernel of functions that are `factor` times as large."""
    if isinstance(kernel, BaseKernel):
        return kernel.changed({"amplitude": kernel.parameters["amplitude"] * factor})
    share = factor ** (1 / len(kernel.operands)) if isinstance(kernel, Product) else factor
    return type(kernel)(tuple(scaled(operand, share) for operand in kernel.operands))
