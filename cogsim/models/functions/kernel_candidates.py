"""One round of the kernel search, which fits and ranks every kernel that is one move from the present one.

Fitting every start of every candidate to convergence would take minutes. So all get a few iterations, and a fit gets
more only while it is improving fast enough to overtake the best. The best few are then fitted to convergence.
"""

from typing import NamedTuple

from cogsim import progress
from cogsim.models.functions.kernel_fitting import KernelFit, KernelFitter
from cogsim.models.functions.kernel_grammar import formula_of, moves_from, parameter_count
from cogsim.models.functions.kernel_starts import promising_periods, starts_of

ITERATIONS_AT_ONCE = 2
PATIENCE = 4  # a fit goes on if this many times its last improvement would make it the best
MIN_IMPROVEMENT = 0.5  # and if that improvement in BIC was more than this
FINALISTS = 5  # how many of the best kernels are fitted to convergence
MAX_ITERATIONS = 50
POINTS_PER_PARAMETER = 2  # a kernel is a candidate only if the data have this many points for each of its parameters


class CandidateKernel(NamedTuple):
    """A kernel that is one move from the present one, as far as it has been fitted."""

    move: str  # in words
    fit: KernelFit
    bic: float


def ranked_candidates(fitter: KernelFitter, present: KernelFit) -> list[CandidateKernel]:
    """Return the best fit of each kernel that is one move from the `present` one, with the lowest BIC first."""
    most_parameters = len(fitter.y) / POINTS_PER_PARAMETER - 1  # one more is the noise
    moves = [move for move in moves_from(present.kernel) if parameter_count(move.kernel) <= most_parameters]
    if not moves:
        return []

    def fitted(move: str, start: KernelFit, iterations: int) -> CandidateKernel:
        fit = fitter.maximise_evidence(start, iterations)
        return CandidateKernel(move, fit, fitter.bic(fit))

    progress.report("Looking for periods")
    periods = promising_periods(fitter, present)
    candidates = []
    improvements = []  # how far the last iterations lowered each candidate's BIC
    for index, move in enumerate(moves):
        progress.report("Trying each move", index, len(moves))
        for start in starts_of(fitter, move, present, periods):
            candidates.append(fitted(move.words, start, ITERATIONS_AT_ONCE))
            improvements.append(fitter.bic(start) - candidates[-1].bic)
    for _ in range(MAX_ITERATIONS // ITERATIONS_AT_ONCE):
        for index, candidate in enumerate(candidates):
            best_bic = min(fitter.bic(present), *(each.bic for each in candidates))
            if improvements[index] > MIN_IMPROVEMENT and candidate.bic - PATIENCE * improvements[index] < best_bic:
                progress.report("Fitting the promising kernels further")
                candidates[index] = fitted(candidate.move, candidate.fit, ITERATIONS_AT_ONCE)
                improvements[index] = candidate.bic - candidates[index].bic
    candidates = best_of_each_formula(candidates)
    for index, candidate in enumerate(candidates[:FINALISTS]):
        progress.report("Fitting the best kernels to convergence", index, FINALISTS)
        candidates[index] = fitted(candidate.move, candidate.fit, MAX_ITERATIONS)
    fitter.base_matrix.cache_clear()
    return best_of_each_formula(candidates)


def best_of_each_formula(candidates: list[CandidateKernel]) -> list[CandidateKernel]:
    """Sort the candidates by BIC, and keep only the best of those that share a formula."""
    best: dict[str, CandidateKernel] = {}
    for candidate in sorted(candidates, key=lambda each: each.bic):
        best.setdefault(formula_of(candidate.fit.kernel), candidate)
    return list(best.values())
