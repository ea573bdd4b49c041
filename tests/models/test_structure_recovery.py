"""The structure models recover structure that was planted in simulated data, and known structure in real data."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import cogsim
from cogsim.data.domains.speech import SAFFRAN_WORDS, syllable_stream
from cogsim.engine.examples import read_example_file
from tests.benchmarks import workloads
from tests.benchmarks.workloads import adjusted_rand
from tests.harness.cases import long_except


def found(model, data, sweeps, chains=2, **settings):
    """Run the model for this many sweeps, and return its results."""
    run = cogsim.start(model, data, chains=chains, **settings)
    run.sweep(sweeps)
    return run.summary()


def test_irm_finds_planted_blocks():
    cells, down, across = workloads.blocks()
    summary = found("irm", cells, 40)
    assert min(adjusted_rand(summary["row_partition"], down), adjusted_rand(summary["column_partition"], across)) > 0.95


def test_irm_finds_four_sections_and_their_terms_in_every_chain():
    summary = found("irm", read_example_file("kin.csv"), 100, chains=8)
    terms = pd.Series(summary["type_2_names"]).groupby(summary["type_2_partition"]).agg(frozenset)
    assert summary["k_posterior"][4] > 0.95
    assert set(terms) == {
        frozenset(t.split()) for t in ("sibling grandparent", "spouse cousin", "father aunt", "mother uncle")
    }


@pytest.mark.long
def test_alyawarra_clusters_keep_the_sections_apart(real_data):
    summary = found("irm", real_data / "relations/alyawarra/triples.csv", 200, chains=4)
    people = pd.read_csv(real_data / "relations/alyawarra/people.csv", index_col="name").loc[summary["row_names"]]
    sections = pd.crosstab(summary["row_partition"], people["section"].to_numpy())
    assert sections.max(axis=1).sum() >= 0.9 * len(people) and len(sections) <= 20


@pytest.mark.long
@pytest.mark.parametrize(("name", "published"), [("alyawarra", 0.66), ("nations", 0.75)])
def test_held_out_links_are_ranked_about_as_well_as_has_been_reported(real_data, name, published):
    """A tenth of all tuples is hidden. `pytest -s` shows the areas."""
    listed = pd.read_csv(real_data / "relations" / name / "triples.csv").set_index(["source", "target", "relation"])[
        "value"
    ]
    things, terms = (list(listed.index.unique(level)) for level in ("source", "relation"))
    every = listed.reindex(pd.MultiIndex.from_product([things, things, terms], names=listed.index.names), fill_value=0)
    hidden = (np.random.default_rng(1).random(len(every)) < 0.1) & every.notna().to_numpy()
    predictions = found("irm", every.mask(hidden).reset_index(), 400, chains=4)["predictions"].ravel()
    area = average_precision_score(every[hidden], predictions[hidden])
    print(f"{name}: the area under the precision-recall curve is {area:.3f}")
    assert area > published - 0.05


@pytest.mark.parametrize("binary", long_except([True, False], True))
def test_crosscat_finds_three_planted_views_and_their_clusters(binary):
    cells, views, partitions = workloads.crossed_table(binary=binary)
    summary = found("crosscat", cells, 60, chains=4)
    assert adjusted_rand(summary["column_partition"], views) == 1
    for view, partition in enumerate(partitions):
        own = summary["column_partition"][np.argmax(views == view)]
        crossed = pd.crosstab(summary["row_partitions"][:, own], partition)
        large = crossed[crossed.sum(axis=1) > 0.02 * len(cells)]
        assert sorted(large.idxmax(axis=1)) == sorted(set(partition))


@pytest.mark.long
def test_swims_and_flippers_depend_on_each_other(real_data):
    animals = cogsim.read(real_data / "tables/animals50.csv")
    swims, flippers = map(animals.column_names.index, ("swims", "flippers"))
    assert found("crosscat", animals, 1000, chains=4)["dependence"][swims, flippers] > 0.9


@pytest.mark.long
def test_views_and_an_estimated_prior_each_help_to_predict_the_satellites_held_out_cells(real_data):
    """Three cells of each held-out row are each predicted from the rest of it. `pytest -s` shows the scores."""
    satellites, rng = cogsim.read(real_data / "tables/satellites.csv"), np.random.default_rng(1)
    held = rng.choice(len(satellites), 150, replace=False)
    data, rows = satellites.without_rows(held), satellites.values[held].repeat(3, 0)
    for index in (index for index, column in enumerate(data.columns) if column.is_categorical):
        rows[~np.isin(rows[:, index], data.levels(index)), index] = np.nan  # neither model knows an unseen level
    without = rows.copy()
    without[np.arange(len(rows)), [rng.choice(np.flatnonzero(~np.isnan(row))) for row in rows]] = np.nan
    test, scores = satellites.with_rows(np.empty(0, int)).with_new_rows(np.vstack([rows, without])), {}
    for model, sigma0 in product(("crosscat", "mixture"), ("auto", "estimate")):
        summary = found(model, data, 300, chains=4, inputs={"test": test}, sigma0=sigma0)
        whole, rest = summary["log_predictive"].reshape(2, -1)
        scores[model, sigma0] = (whole - rest).reshape(-1, 3).mean(1)
    print({settings: own.mean().round(3) for settings, own in scores.items()})

    def is_better(first, second):
        gain = scores[first] - scores[second]
        return gain.mean() > 2 * gain.std() / np.sqrt(len(gain))

    assert is_better(("crosscat", "estimate"), ("mixture", "estimate"))
    assert is_better(("crosscat", "auto"), ("mixture", "auto"))
    assert is_better(("crosscat", "estimate"), ("crosscat", "auto"))
    assert is_better(("mixture", "estimate"), ("mixture", "auto"))


def test_the_nested_crp_finds_the_planted_tree():
    texts, paths = workloads.nested_corpus()
    levels = found("nested-crp", texts, 80)["level_partitions"]
    assert min(adjusted_rand(levels[:, level], paths[:, level]) for level in (1, 2)) > 0.9


@pytest.mark.long
def test_general_words_gather_at_the_root_of_cora(real_data):
    summary = found("nested-crp", real_data / "text/cora_counts.csv", 100)
    at_root = dict(zip(summary["vocabulary"], summary["word_levels"][:, 0], strict=True))
    general, special = ("paper", "show", "results", "approach"), ("genetic", "markov", "reinforcement", "protein")
    assert min(map(at_root.get, general)) > 0.5 > max(map(at_root.get, special))


@pytest.mark.long
def test_the_animals_taxonomy_parts_the_hoofed_the_pawed_and_the_marine(real_data):
    animals = cogsim.read(real_data / "tables/animals50.csv")
    leaves = dict(zip(animals.names, found("nested-crp", animals, 1000, chains=4)["partition"], strict=True))
    kinds = ("cow sheep deer horse zebra", "lion tiger wolf fox leopard", "dolphin seal walrus blue+whale killer+whale")
    own = [{leaves[name] for name in kind.split()} for kind in kinds]
    assert list(map(len, own)) == [1, 1, 1] and len(set.union(*own)) == 3


def test_documents_share_the_planted_topics():
    summary = found("hdp", read_example_file("blends.txt"), 400, chains=4)
    topics = pd.Series(summary["vocabulary"]).groupby(summary["topic_words"].argmax(1)).agg(frozenset)
    planted = (
        "bird wing nest feather egg",
        "piano key chord pedal tune",
        "bread flour oven dough yeast",
        "star planet orbit moon comet",
    )
    assert set(topics) == {frozenset(words.split()) for words in planted}


@pytest.mark.parametrize("seed", long_except(range(1, 6), 1))
@pytest.mark.parametrize("pause", [0, 6])
def test_a_stream_of_four_words_gives_those_words(seed, pause):
    stream, words = syllable_stream(pause=pause, seed=seed)[0], ["".join(word) for word in SAFFRAN_WORDS]
    said = " ".join(stream.text(row, 0) for row in range(len(stream))).split()
    assert all(first != second for first, second in zip(said[1:], said, strict=False))
    assert found("segmentation", stream, 600, chains=4, seed=seed)["lexicon"] == dict.fromkeys(words, 45)


@pytest.mark.long
def test_unigrams_undersegment_child_directed_speech_and_bigrams_do_better(real_data):
    unigrams, bigrams = (found("segmentation", real_data / "text/br-phono.txt", 800, 1, order=n) for n in (1, 2))
    print(f"token F: {unigrams['token_f']:.3f} for unigrams, and {bigrams['token_f']:.3f} for bigrams")
    assert unigrams["boundary_precision"] > unigrams["boundary_recall"] + 0.15
    assert bigrams["token_f"] >= unigrams["token_f"] + 0.1
    assert (unigrams["token_f"], bigrams["token_f"]) == pytest.approx((0.54, 0.72), abs=0.05)
