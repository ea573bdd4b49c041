"""One round of the kernel search, which fits and ranks every kernel that is one move from the present one.

Fitting every start of every candidate to convergence would take minutes. So all get a few iterations, and only the best
go on to get more.
"""

from typing import NamedTuple

from cogsim import progress
from cogsim.models.functions.kernel_fitting import KernelFit, KernelFitter
from cogsim.models.functions.kernel_grammar import formula_of, moves_from, parameter_count
from cogsim.models.functions.kernel_starts import promising_periods, starts_of

STARTS = 2  # how many of a move's starts are fitted
FIRST_ITERATIONS = 2  # how many iterations each of those gets
# For each later stage: how many of the best fits go on, how many of them may share a formula, and their iterations.
LATER_STAGES = ((24, 2, 4), (8, 1, 50))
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
    for index, move in enumerate(moves):
        progress.report("Trying each move", index, len(moves))
        starts = starts_of(fitter, move, present, periods)[:STARTS]
        candidates += [fitted(move.words, start, FIRST_ITERATIONS) for start in starts]
    for count, of_one_formula, iterations in LATER_STAGES:
        candidates = best_of_each_formula(candidates, of_one_formula)
        for index, candidate in enumerate(candidates[:count]):
            progress.report("Fitting the best kernels further", index, min(count, len(candidates)))
            candidates[index] = fitted(candidate.move, candidate.fit, iterations)
    fitter.base_matrix.cache_clear()
    return best_of_each_formula(candidates, 1)


def best_of_each_formula(candidates: list[CandidateKernel], count: int) -> list[CandidateKernel]:
    """Sort the candidates by BIC, and keep only the best `count` of those that share a formula."""
    kept = []
    formulas: list[str] = []
    for candidate in sorted(candidates, key=lambda each: each.bic):
        formulas.append(formula_of(candidate.fit.kernel))
        if formulas.count(formulas[-1]) <= count:
            kept.append(candidate)
    return kept
