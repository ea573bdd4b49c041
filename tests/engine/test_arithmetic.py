"""What is drawn to explain a decision says the same as the sampler did."""

from dataclasses import replace

import numpy as np
import pytest

import cogsim
from cogsim.board.factors import suggested
from cogsim.engine import tempering
from cogsim.engine.decision import describe_best, describe_tie
from cogsim.engine.examples import examples
from cogsim.engine.reporting import arithmetic
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.figures.comparing import colours_of_items
from cogsim.models import REGISTRY
from cogsim.ui.board.default_board import usual_order
from tests.engine.cases import CASES, first_of_each_kind
from tests.harness.cases import long_except
from tests.harness.runs import assert_same_run, example_run


def stepped_until(run, is_wanted):
    for _ in range(5000):
        if is_wanted(decision := run.step()):
            return decision
    raise AssertionError("There was no such decision.")


def test_the_equation_has_the_numbers_of_the_chinese_restaurant():
    run = cogsim.start("mixture", [["a"], ["a"], ["b"], ["a"]], algorithm="local-map", alpha=1, beta=1)
    run.step()
    decision = run.step()  # the priors are 1/2 each, and the likelihoods 2/3 and 1/2
    assert arithmetic.equation_of(decision).endswith("cluster 1:  0.500 × 0.667 ÷ 0.583 = 57.1%")
    assert arithmetic.equation_of(decision, 1).endswith("new:  0.500 × 0.500 ÷ 0.583 = 42.9%")


def test_an_option_stands_for_the_other_items_of_its_cluster():
    run = example_run("mixture", "three-clouds")
    decision, assignment = run.step(), run.chain.current.state.compiled.assignment
    found = arithmetic.items_of_options(run.chains)
    assert [items.tolist() for items in found] == [
        [row for row in range(1, 40) if assignment[row] == group] for group in decision.groups
    ]
    np.testing.assert_allclose([len(items) / 40 for items in found[:-1]], decision.table[:-1, 0])  # the prior


@pytest.mark.parametrize("is_accepted", [False, True])
def test_a_split_is_shown_beside_the_state_that_it_would_replace(is_accepted):
    run = example_run("mixture", "three-clouds")
    decision = stepped_until(run, lambda each: each.subject.startswith("Split") and each.chosen == is_accepted)
    untouched = run.branch()
    figures = arithmetic.states_compared(run.chains)
    present, proposed = (dict(zip(*colours_of_items(figure), strict=True)) for figure in figures)
    first, second = decision.items
    assert present[first] == present[second] and proposed[first] != proposed[second]
    assert len(set(proposed.values())) == len(set(present.values())) + 1
    assert ["✓" in figure.title for figure in figures] == [not is_accepted, is_accepted]
    assert ("accepted" if is_accepted else "rejected") in decision.outcome
    assert "because" in decision.outcome or "luck" in decision.outcome
    assert_same_run(run, untouched)


MARKOV_CHAINS = {name: CASES[name] for name in sorted(first_of_each_kind()) if not CASES[name].algorithm().one_pass}


@pytest.mark.parametrize("setup", long_except(MARKOV_CHAINS, *list(MARKOV_CHAINS)[::8]))
def test_every_kind_of_decision_can_be_drawn(setup, monkeypatch):
    monkeypatch.setattr(tempering, "sweeps_between_exchanges", lambda algorithm: 1)
    run, kinds = Run(replace(setup, chains=1)), set()
    while run.position.sweep < 2:
        decision = run.step()
        if (kind := (decision.subject.split()[0], decision.columns)) not in kinds:
            kinds.add(kind)
            assert all(
                items.max(initial=0) < len(run.algorithm.data) for items in arithmetic.items_of_options(run.chains)
            )
            assert len(arithmetic.states_compared(run.chains)) in (0, 2)
            assert not (decision.is_bayes_rule or decision.compares) or "\n" in arithmetic.equation_of(decision)


def test_a_particle_filter_lists_its_hypotheses_with_their_weights_and_copies():
    run = cogsim.start("mixture", [["a"], ["a"], ["a"], ["b"]], algorithm="particle", particles=200, alpha=1, beta=1)
    run.step()
    run.step()
    together = np.mean(run.chain.current.state.particles.assignment[:, 1] == 0)
    decision = run.step()
    assert [picture.tolist() for picture in decision.pictures] == [[[0, 0]], [[0, 1]]]
    likelihoods = np.array([2 / 3 * 3 / 4 + 1 / 3 * 1 / 2, 2 / 3 * 2 / 3 + 1 / 3 * 1 / 2])
    products = np.array([together, 1 - together]) * likelihoods
    np.testing.assert_allclose(decision.table.T[:3], [[together, 1 - together], likelihoods, products / products.sum()])
    ancestors_together = np.sum(run.chain.current.state.particles.assignment[:, 1] == 0)
    assert decision.table[:, 3].tolist() == [ancestors_together, 200 - ancestors_together]


def test_options_that_tie_are_called_a_tie():
    run = cogsim.start("mixture", [["a", "a"], ["b", "b"], ["a", "b"]], algorithm="local-map", alpha=0.5, beta=0.5)
    run.step()
    run.step(choose=1)
    assert "It was a tie with 'cluster 2'" in run.step().outcome
    assert describe_best("xyz", np.array([0.4, 0.2, 0.4 + 1e-16])) == "a tie between x and z"
    assert describe_tie("xyz", np.array([0.4, 0.2, 0.4001]), 0) == describe_tie("xyz", np.array([0, 0, 1.0]), 0) == ""


@pytest.mark.parametrize("model", ["mixture", "features", "segmentation"])
def test_the_next_change_is_the_first_decision_that_changes_the_state(model):
    setup = replace(next(iter(examples(REGISTRY[model]).values())).setup(), chains=1)
    run, stepped = Run(setup), Run(setup)
    name = {"mixture": "assignment", "features": "ownership", "segmentation": "boundaries"}[model]
    for _ in range(3):
        before = stepped.chain.checkpoint().latent_state[name]
        stepped_until(
            stepped, lambda _, before=before: not np.array_equal(stepped.chain.checkpoint().latent_state[name], before)
        )
        assert run.until("change") and run.position == stepped.position


@pytest.mark.parametrize("model", ["hdp", "aspects", "latent-aspects"])
def test_next_change_passes_over_rejected_proposals_and_the_sampler_s_own_bookkeeping(model):
    run = Run(replace(next(iter(examples(REGISTRY[model]).values())).setup(), chains=1))
    for _ in range(40):
        assert run.until("change") and not run.decision.is_rejected_proposal
        before = run.chain.rewound(run.position.decisions - 1).checkpoint().latent_state
        after = run.chain.checkpoint().latent_state
        assert {name for name in after if not np.array_equal(before[name], after[name])} - {"cursor", "seats"}


def greyed_controls():
    for model in REGISTRY.values():
        if spec := model.params.spec_for("chooses algorithm"):
            yield from (pytest.param(model, spec.name, word, id=f"{model.name}-{word}") for word in spec.words)


@pytest.mark.parametrize(("model", "choice", "algorithm"), list(greyed_controls()))
def test_a_control_is_grey_only_while_its_value_makes_no_difference(model, choice, algorithm):
    setup = replace(next(iter(examples(model).values())).setup(), chains=1)
    setup = replace(setup, data=setup.data.with_rows(np.arange(8)), params=setup.params.changed({choice: algorithm}))

    def state_after_a_sweep(setup):
        run = Run(setup)
        run.sweep(1)
        return {name: values.tolist() for name, values in run.chain.checkpoint().latent_state.items()}

    usual = state_after_a_sweep(setup)
    for name in setup.params_of_other_algorithms():
        changed = replace(setup, params=setup.params.changed({name: suggested(name, setup, {}).values[-1]}))
        assert name in changed.params_in_effect() or state_after_a_sweep(changed) == usual, name


@pytest.mark.parametrize("model", REGISTRY.values(), ids=REGISTRY)
def test_each_model_opens_where_one_of_the_next_three_steps_changes_a_plot(model):
    example = next(iter(examples(model).values()))
    run = Run(replace(example.opening_setup(), chains=1))
    run.chains.forward(example.opening_steps)
    views = [view for view in run.setup.views if view.name in usual_order(run.setup)[:2]]

    def figures(rows):
        return [view.figure(scene_of(run.chains).scrolled_to(rows)) for view in views]

    before = figures(())
    assert any(not all(map(arithmetic.look_alike, before, figures(run.step().items))) for _ in range(3))
