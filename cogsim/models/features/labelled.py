"""Features of labelled objects: categories that own them at their own rates, and rules that are made of them."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from cogsim import kernels
from cogsim.analysis import partitions
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, listed, unknown
from cogsim.models import decisions
from cogsim.models.features.buffet import Mark
from cogsim.models.features.draws import best_of
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.hyperparameters import Hyper
from cogsim.models.labelling import label_in, unlabelled
from cogsim.models.sampler import Held

MOST_ITEMS = 2000  # a sweep's time grows faster than their number
ABSENT, HAS, LACKS = range(3)
REVISIONS_A_TERM = 10
GIVE_A_LABEL = "To use a column as one, give it that role (--column NAME=label)."
AGREEING = ("1", "yes", "true", "y", "member")


class LabelledFeatures(GibbsFeatures):
    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        if len(data) > MOST_ITEMS:
            raise InputError(f"This model takes up to {MOST_ITEMS:,} items, and {data.source} has {len(data):,}.")
        self.labels, self.levels = np.full(len(data), -1), list[str]()
        if (label := label_in(data)) is not None:
            self.labels = data.codes(label)[0].astype(np.int64)
            self.levels = [data.columns[label].text(level) for level in data.levels(label)]
            self.levels = self.levels or list(data.columns[label].levels[:2])  # none has been given yet
        super().__init__(unlabelled(data), inputs, params)
        self.notes += [f"There are no labels. {GIVE_A_LABEL}"] * (label is None)

    def start(self, rng: np.random.Generator) -> Arrays:
        """From features that were found without the labels."""
        core = self.after_pilot(np.arange(len(self.data)), rng)
        return self.opening(core["ownership"]) | core

    def predictions(self, chances: Any) -> dict[str, Result]:
        """`chances` gives items × levels."""
        rows, columns = (self.noun, self.data.row_names), ("P", self.levels)
        result = Result(lambda: dict(zip(self.levels, chances().T, strict=True)), rows, columns)
        return {"predictions": result} if self.levels else {}


class CategoryFeatures(LabelledFeatures):
    grouped = True

    def start(self, rng: np.random.Generator) -> Arrays:
        """Each label begins as a category, which the others join at random."""
        guessed = rng.integers(0, max(len(self.levels), 2), len(self.data))
        assignment = partitions.by_first_appearance(np.where(self.labels < 0, guessed, self.labels))
        return super().start(rng) | {"assignment": assignment}

    def sharing(self, core: Arrays) -> "kernels.sharing.Sharing":
        params, levels = self.params, max(len(self.levels), 1)
        return kernels.sharing.in_groups(
            core["assignment"], params.cohesion, params.concentration, self.labels, levels, params.beta_label
        )

    def cell_legend(self, others: str) -> str:
        return f"Prior: from its {others}, those in its own category most. Fit: how well its features predict it."

    def explain(self, tape: "kernels.tape.Tape") -> Decision:
        move, options, chosen, (item, old, *_) = decisions.facts(tape)
        if move != kernels.ibp.RESEAT:
            return super().explain(tape)
        name, ids = self.data.item(item, self.noun), tape.ids[:options].tolist()
        did = "stayed in" if ids[chosen] == old else "opened" if chosen == options - 1 else "joined"
        return decisions.gibbs(
            tape,
            f"The category of {name}",
            [*(f"category {g + 1}" for g in ids[:-1]), "new"],
            f"It {did} category {ids[chosen] + 1}.",
            legend="Prior: the CRP. Fit: the chance of its features, and of any label, in that category.",
            groups=(*ids[:-1], None),
            items=(item,),
        )

    def label_chances(self, assignments: np.ndarray) -> np.ndarray:
        """Each item's, from the other labels in its category."""
        given, total = self.labels[:, None] == np.arange(len(self.levels)), 0.0
        for assignment in assignments:
            counts = np.zeros((len(assignment), len(self.levels)))
            np.add.at(counts, assignment, given)
            weights = counts[assignment] - given + self.params.beta_label
            total += weights / weights.sum(1, keepdims=True)
        return np.asarray(total) / len(assignments)

    def summarise(self, state: Held, sample: Sample) -> Mapping[str, Result]:
        items, assignments = (self.noun, self.data.row_names), cache(lambda: sample.pooled("assignment"))
        partition = cache(lambda: partitions.point_estimate(assignments()))
        owned = cache(lambda: best_of(sample.all_pooled(), self.marks)["ownership"])
        return {
            **super().summarise(state, sample),
            "coassignment": Result(lambda: partitions.coassignment(assignments()), items, items, pairwise=True),
            "partition": Result(partition, items),
            "profiles": Result(lambda: profiles(owned(), partition()), ("category", 0), ("feature", 1)),
            "diagnosticity": Result(lambda: diagnosticity(owned(), partition()), ("feature", 1)),
            **self.predictions(lambda: self.label_chances(assignments())),
        }


def profiles(ownership: np.ndarray, assignment: np.ndarray) -> np.ndarray:
    """The share of each category's members that own each feature."""
    members = np.unique(assignment)[:, None] == assignment
    return np.asarray(members / members.sum(1, keepdims=True) @ ownership)


def diagnosticity(ownership: np.ndarray, assignment: np.ndarray) -> np.ndarray:
    """The bits that each feature tells of the category."""
    from scipy.special import entr

    def entropy(shares: np.ndarray) -> np.ndarray:
        return np.asarray(entr(shares) + entr(np.maximum(1 - shares, 0))) / np.log(2)

    sizes = np.unique(assignment, return_counts=True)[1] / len(assignment)
    return np.maximum(entropy(ownership.mean(0)) - sizes @ entropy(profiles(ownership, assignment)), 0)


class FeatureRules(LabelledFeatures):
    def further(self) -> tuple[tuple[Hyper, ...], dict[str, Mark]]:
        if not self.levels or len(self.levels) > 2:
            found = f"has the labels {listed(self.levels)}" if self.levels else "has none"
            raise InputError(f"A rule needs a label with two levels, but {self.data.source} {found}. {GIVE_A_LABEL}")
        agreeing = [level for level in self.levels if level.lower() in AGREEING]
        self.member = (agreeing or self.levels)[0] if self.params.category == "auto" else self.params.category
        if self.member not in self.levels:
            raise InputError(str(unknown("label", self.member, self.levels)), "category")
        self.members = np.where(self.labels < 0, -1, self.labels == self.levels.index(self.member))
        self.revisions = REVISIONS_A_TERM * self.params.terms
        self.notes.append(f"The rule is for the label '{self.member}'.")
        lapse = Hyper("lapse", "lapse", self.params.lapse, 0.05, "logit-normal", 0.8)
        return (lapse,), {"roles": Mark({"term": self.params.terms}, ABSENT, LACKS)}

    def blank_likelihood(self, values: np.ndarray, capacity: int) -> Any:
        roles = np.zeros((capacity, self.params.terms), dtype=np.uint8)
        rule = kernels.rules.Rule(values, len(values) - 1, self.params.literal, self.members.astype(np.int64), roles)
        return self.senses.blank(values, capacity, rule)

    def explain(self, tape: "kernels.tape.Tape") -> Decision:
        move, options, chosen, (term, count, *pair) = decisions.facts(tape)
        if move != kernels.ibp.REVISE:
            return super().explain(tape)
        if not (pair := pair[:count]):
            return decisions.idle("Reword the rule?", "There are no features to make it of.")
        digits = [[option // 3**place % 3 for place in range(count)] for option in range(options)]
        ways = [
            ", ".join(f"{'not ' * (role == LACKS)}{k + 1}" for k, role in zip(pair, roles, strict=True) if role)
            or ("neither" if count > 1 else "leave it out")
            for roles in digits
        ]
        return decisions.gibbs(
            tape,
            f"Feature{'s' * (count > 1)} {' and '.join(str(k + 1) for k in pair)} in term {term + 1} of the rule",
            ways,
            f"The choice was: {ways[chosen]}.",
            legend="Prior: a feature is in a term with probability ρ. Fit: of all the labels.",
            features=tuple(pair),
        )

    def summarise(self, state: Held, sample: Sample) -> Mapping[str, Result]:
        roles = cache(lambda: best_of(sample.all_pooled(), self.marks)["roles"])

        def chances() -> np.ndarray:
            lapse, true = sample.pooled("lapse")[:, None], holds(sample.pooled("ownership"), sample.pooled("roles"))
            member = np.where(true, 1 - lapse, lapse).mean(0)
            return np.column_stack([member if level == self.member else 1 - member for level in self.levels])

        return {
            **super().summarise(state, sample),
            "rule": Result(lambda: in_words(roles(), np.arange(len(roles())))),
            "rule_terms": Result(lambda: signs(terms_of(roles())), ("term", 1), ("feature", 1)),
            **self.predictions(chances),
        }


def holds(ownership: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """For each item, whether some term is true. Both may have an axis of draws first."""
    owned, literals = ownership.astype(float), (roles != ABSENT).sum(-2)[..., None, :]
    return np.asarray(((owned @ (roles == HAS) + (1 - owned) @ (roles == LACKS) == literals) & (literals > 0)).any(-1))


def terms_of(roles: np.ndarray) -> np.ndarray:
    """terms × features, each once, and without those that say nothing."""
    return np.unique(roles.T[roles.any(0)], axis=0)[::-1] if roles.any() else roles.T[:0]


def signs(terms: np.ndarray) -> np.ndarray:
    return (terms == HAS).astype(int) - (terms == LACKS)


def in_words(roles: np.ndarray, ids: np.ndarray) -> str:
    terms = [
        " and ".join(f"{word}feature {k + 1}" for role, word in ((HAS, ""), (LACKS, "not ")) for k in ids[term == role])
        for term in terms_of(roles)
    ]
    return ", or ".join(terms) or "never"
