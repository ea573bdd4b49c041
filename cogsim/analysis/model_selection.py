"""Random-effects Bayesian model selection, in which each participant may follow a different model.

Sources: Stephan, Penny, Daunizeau, Moran & Friston (2009); Rigoux, Stephan, Friston & Daunizeau (2014).
"""

from typing import NamedTuple

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp, normalise_log_weights

MAX_ITERATIONS = 100_000
TOLERANCE = 1e-11  # in the Dirichlet's counts


class ModelSelection(NamedTuple):
    """What is believed about how common each model is among people. Each array has an entry for each model."""

    counts: np.ndarray  # the parameters of the Dirichlet posterior over the models' frequencies
    exceedance: np.ndarray  # the probability of being the commonest, if the frequencies differ at all
    omnibus_risk: float  # the probability that they do not differ

    @property
    def frequencies(self) -> np.ndarray:
        return np.asarray(self.counts / self.counts.sum())

    @property
    def protected_exceedance(self) -> np.ndarray:
        """The probability of being the commonest, allowing that all the models may be equally common."""
        return (1 - self.omnibus_risk) * self.exceedance + self.omnibus_risk / len(self.counts)

    def frequency_quantile(self, probability: float) -> np.ndarray:
        from scipy.special import betaincinv

        return np.asarray(betaincinv(self.counts, self.counts.sum() - self.counts, probability))


def select_models(log_evidence: np.ndarray, prior_count: float = 1.0) -> ModelSelection:
    """Infer the models' frequencies by variational Bayes, from log evidences that are participants × models.

    The frequencies have a symmetric Dirichlet prior, with `prior_count` for each model.
    """
    from scipy.special import digamma, expit, gammaln, xlogy

    def log_beta(counts: np.ndarray) -> float:
        return float(gammaln(counts).sum() - gammaln(counts.sum()))

    evidence = log_evidence - log_evidence.max(1, keepdims=True)
    counts = prior = np.full(evidence.shape[1], prior_count)
    for _ in range(MAX_ITERATIONS):
        # Participants × models: the probability that each participant followed each model.
        attributions = normalise_log_weights(evidence + digamma(counts))
        earlier, counts = counts, prior + attributions.sum(0)
        if np.abs(counts - earlier).max() < TOLERANCE:
            break
    if_they_differ = (attributions * evidence - xlogy(attributions, attributions)).sum()
    if_they_differ += log_beta(counts) - log_beta(prior)
    if_they_are_equal = (log_sum_exp(evidence, 1) - np.log(len(counts))).sum()
    return ModelSelection(counts, exceedance(counts), float(expit(if_they_are_equal - if_they_differ)))


def exceedance(counts: np.ndarray) -> np.ndarray:
    """Return the probability that each entry of a draw from Dirichlet(`counts`) is the largest.

    Such a draw is a set of gamma variables over their sum. So this is the chance that each of those beats the others,
    which is integrated over its quantiles.
    """
    from scipy.integrate import quad
    from scipy.special import gammainc, gammaincinv

    def chance_of_beating_others(quantile: float, model: int) -> float:
        return float(gammainc(np.delete(counts, model), gammaincinv(counts[model], quantile)).prod())

    integrals = [quad(chance_of_beating_others, 0, 1, (model,), full_output=True)[0] for model in range(len(counts))]
    return np.array(integrals) / sum(integrals)
