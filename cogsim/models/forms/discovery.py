"""The discovery of structural form (Kemp & Tenenbaum 2008): grow the best graph of each form, and compare them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from cogsim import progress
from cogsim.analysis.logs import normalised
from cogsim.analysis.partitions import by_first_appearance
from cogsim.data.domains import choices, graphs
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, listed, plural
from cogsim.figures.short_names import shortened
from cogsim.models.base.greedy_search import Search, Tried
from cogsim.models.base.markov_chain import checked
from cogsim.models.base.one_pass import Seen
from cogsim.models.forms import growing
from cogsim.models.forms.diffusion import Diffusion, all_edges
from cogsim.models.forms.evidence import PARTS, Fit
from cogsim.models.forms.observations import evidence_in
from cogsim.models.forms.packing import packed, unpacked
from cogsim.models.forms.params import FormParams, forms_named, kind_of
from cogsim.models.forms.shapes import FORMS, Form, Shape, one_cluster

PATIENCE = 2  # splits in a row that may fail to beat the record
CLOSE = 3.0  # nats: odds of 20 to 1, and about what a greedy search can miss by
GROWING = "growing"  # the graph in hand, among the best of each form


@dataclass
class Grown(Seen):
    done: int = 0  # forms
    failures: int = 0
    fits: dict[str, Fit] = field(default_factory=dict)


class Discovery(Search[Grown]):
    unit = "step"
    method = "For each form, a graph was grown by greedy splits, each followed by local changes."

    def __init__(self, data: Table, inputs: Inputs, params: FormParams) -> None:
        super().__init__(data, inputs, params)
        self.kind, self.forms = kind_of(params, data), [FORMS[name] for name in forms_named(params.forms)]
        self.data, self.evidence = evidence_in(data, params, self.notes)
        if len(self.data) != len(data) or data.column_names[:1] != self.data.column_names[:1]:
            self.presented = np.arange(len(self.data))
        self.traces = {"score": "log score", "clusters": "number of clusters"}
        self.given: Shape | None = None
        if inputs:
            graph = graphs.graph_in(inputs["graph"])
            self.given = given = shape_of(graph, self.data.row_names)
            self.method = "The given graph was scored under each form that it has."
            self.forms = [form for form in self.forms if next(form.readings(given), None)]
            if not self.forms:
                raise InputError(f"{graph.source} has none of the forms {listed(forms_named(params.forms))}.")

    def start(self, rng: np.random.Generator) -> Arrays:
        return self.core(Grown(0))

    def core(self, state: Grown) -> Arrays:
        core = {"cursor": np.array([state.seen, state.done, state.failures])}
        for name in (GROWING, *(form.name for form in self.forms)):
            core |= packed(name, state.fits.get(name))
        return core

    def restore(self, core: Arrays) -> Grown:
        state = Grown(*checked(core, "cursor", (3,), 0, UNLIMITED).astype(int).tolist())
        for name in (GROWING, *(form.name for form in self.forms)):
            if fit := unpacked(core, name, len(self.data)):
                state.fits[name] = fit
        return state

    def next_up(self, state: Grown) -> str:
        if state.done >= len(self.forms):
            return f"{plural(len(self.forms), 'form')} scored"
        return f"the {self.forms[state.done].name}, form {state.done + 1} of {len(self.forms)}"

    def try_next(self, state: Grown) -> Tried:
        form, vicinity = self.forms[state.done], self.evidence.around(self.forms[state.done], None)
        progress.report(f"Growing the {form.name}", state.done, len(self.forms))
        if self.given:
            state.fits[form.name] = vicinity.best_of(list(form.readings(self.given)))
        elif form.name not in state.fits:
            state.fits[GROWING] = state.fits[form.name] = vicinity.fitted(one_cluster(len(self.data)))
        may_grow = not self.given and state.failures < PATIENCE and state.fits[GROWING].shape.sizes.max() > 1
        decision = self.split(state, form) if may_grow else self.settle(state, form)
        fit = state.fits[GROWING]
        traces = {"score": fit.score, "clusters": fit.shape.clusters}
        return Tried(decision, traces, state.done == len(self.forms))

    def split(self, state: Grown, form: Form) -> Decision:
        before, record = state.fits[GROWING], state.fits[form.name].score
        splits = growing.best_splits(self.evidence, form, before)
        scores = np.array([max(fit.score for fit in kinds.values()) for kinds in splits.values()])
        nodes, scores = np.array(list(splits))[np.argsort(-scores, kind="stable")].tolist(), np.sort(scores)[::-1]
        chosen = state.choose or 0
        tidied = [growing.tidied(self.evidence, form, fit, record) for fit in splits[nodes[chosen]].values()]
        after, changes = max(tidied, key=lambda each: each[0].score)
        state.fits[GROWING], rose = after, after.score > record + growing.NOTICEABLE
        state.failures = 0 if rose else state.failures + 1
        state.fits[form.name] = after if rose else state.fits[form.name]
        members = [np.flatnonzero(before.shape.owner == node) for node in nodes]
        tidying = f"{plural(changes, 'further change')} brought the score to" if changes else "The score is now"
        verdict = (
            f"the best {form.name} so far" if rose else f"{record - after.score:.1f} short of the best {form.name}"
        )
        return Decision(
            f"Split a cluster of the {form.name}",
            tuple(map(self.called, members)),
            ("log score", "gain"),
            np.column_stack([scores, scores - before.score]),
            chosen,
            f"The cluster of {self.called(members[chosen])} was split. {tidying} {after.score:.1f}, {verdict}.",
            "Each row is a cluster's best split, before objects and branches are moved. Score = log P(graph, data).",
            log_chances=np.zeros(len(nodes)),
            items=tuple(members[chosen].tolist()),
        )

    def settle(self, state: Grown, form: Form) -> Decision:
        """A closer look at the best graph, and at the earlier forms'. If that finds nothing, the form is done."""
        after, changes = state.fits[form.name], 0
        for other in () if self.given else self.forms[: state.done]:
            fit = growing.borrowed(self.evidence, form, state.fits[other.name])
            if fit and fit.score > after.score + growing.NOTICEABLE:
                after, changes = fit, 1
        if not self.given:
            after, more = growing.tidied(self.evidence, form, after, -np.inf, growing.MANY)
            changes += more
        state.fits[GROWING] = state.fits[form.name] = after
        state.done, state.failures = state.done + (not changes), 0
        ranked = self.ranked(state)
        scores, leader = np.array(list(ranked.values())), next(iter(ranked))
        size = plural(after.shape.clusters, "cluster")
        last = state.done == len(self.forms)
        lead = next(iter(self.warnings(state)), f"The {leader} {'wins' if last else 'leads'}.")
        return Decision(
            f"{'Score' if self.given else 'Settle'} the {form.name}" + ", and rank the forms" * last,
            tuple(ranked),
            ("log score", "behind"),
            np.column_stack([scores, scores[0] - scores]),
            None,
            f"A closer look made {plural(changes, 'change')}, so it may grow again."
            if changes
            else f"The {form.name} has {size}, and scores {after.score:.1f}. {lead}",
            "Each form's best graph. Forms are equally likely beforehand.",
        )

    def called(self, members: np.ndarray) -> str:
        first = shortened(self.data.item(members[0]), 14, self.data.row_names)
        return f"{first} +{len(members) - 1}" if len(members) > 1 else first

    def ranked(self, state: Grown) -> dict[str, float]:
        """The best first. Of forms that tie, the simpler."""
        scores = {form.name: state.fits[form.name].score for form in self.forms if form.name in state.fits}
        return dict(sorted(scores.items(), key=lambda each: -round(each[1], 6)))

    def as_graph(self, form: str, fit: Fit) -> graphs.Graph:
        shape, names = fit.shape, self.data.row_names
        if len(set(names)) < len(names):
            names = tuple(f"{name} ({row + 1})" if names.count(name) > 1 else name for row, name in enumerate(names))
        nodes, source = [*names, *graphs.junctions(shape.nodes)], f"the {form} of {self.data.source}"
        return graphs.unplaced(nodes, all_edges(shape), fit.lengths, source)

    def warnings(self, state: Grown) -> list[str]:
        scores = self.ranked(state) if state.done == len(self.forms) else {}
        close = [name for name, score in scores.items() if score > max(scores.values()) - CLOSE]
        said = f"{listed(close)} score within {CLOSE:g} nats of the best, which is too close to call."
        return [said] if len(close) > 1 else []

    def resolved(self, state: Grown) -> dict[str, str]:
        return {"taken_as": self.kind}

    def summarise(self, state: Grown, sample: Sample) -> Mapping[str, Result]:
        if not (ranked := self.ranked(state)):
            return {"scores": Result(dict)}
        name, items = next(iter(ranked)), ("item", self.data.row_names)
        best, chances = state.fits[name], normalised(np.array(list(ranked.values())))
        of_edges = "", (*graphs.PLAIN, "length")
        results = {
            "best_form": Result(lambda: name),
            "scores": Result(lambda: ranked),
            "posterior": Result(lambda: dict(zip(ranked, chances.tolist(), strict=True))),
            "score_parts": Result(lambda: dict(zip(PARTS, best.parts.tolist(), strict=True))),
            "graph": Result(lambda: self.as_graph(name, best).listing(), ("edge", 1), of_edges, in_any_order=True),
            "partition": Result(lambda: by_first_appearance(best.shape.owner), items),
        }
        if isinstance(self.evidence, Diffusion):
            return results | {"sigma": Result(lambda: best.sigma)}
        return results | {"links": Result(lambda: links_of(best))}


def links_of(fit: Fit) -> str:
    return f"{'one way' if fit.directed else 'both ways'}, {'and' if fit.within else 'but not'} within clusters"


def shape_of(graph: graphs.Graph, objects: tuple[str, ...]) -> Shape:
    """Of a graph that was given, whose junctions are the clusters."""
    names = tuple(np.array(graph.names, object)[graph.things])
    things = np.flatnonzero(graph.things)[choices.places(names, objects, f"those in {graph.source}")]
    edges, node = np.unique(np.sort(graph.edges), axis=0), np.cumsum(~graph.things) - 1
    homes = [edges[(edges == thing).any(1)].sum(1) - thing for thing in things]
    for name, own in zip(objects, homes, strict=True):
        if len(own) != 1 or graph.things[own[0]]:
            raise InputError(f"In {graph.source}, '{name}' must hang from one junction, such as c1.")
    return Shape(node[np.ravel(homes)], node[edges[~graph.things[edges].any(1)]], np.arange(node[-1] + 1))
