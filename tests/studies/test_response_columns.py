"""A table of trials gives the right answer or a question, whatever its language. Every response is simulated."""

import re
import tomllib
from itertools import product

import numpy as np
import pandas as pd
import pytest

import cogsim
from cogsim.data.domains.trials.questions import ColumnsInDoubt
from cogsim.data.io.writing import write_csv
from cogsim.data.reading import DataSource
from cogsim.studies.rebuilding.rebuild import rebuild
from cogsim.studies.rebuilding.withheld_data import OfferedData
from cogsim.studies.study import Study

EXEMPLAR = {"model": "exemplar", "params": {"sensitivity": 2}}
RESCORLA = {"model": "rescorla-wagner", "params": {"rate": 0.3}}
PEOPLE, TRIALS = 3, 48
ROWS = PEOPLE * TRIALS


def categories(seed=1):
    """Whole blocks of eight stimuli, with three features."""
    rng, items = np.random.default_rng(seed), np.array(list(product([0, 1], repeat=3)))
    met = items[np.concatenate([rng.permutation(8) for _ in range(ROWS // 8)])]
    label = np.where(met[:, 0] != met[:, 1], "A", "B")
    said = np.where(rng.random(ROWS) < 0.8, label, np.where(label == "A", "B", "A"))
    who = {"participant": np.repeat(["p1", "p2", "p3"], TRIALS), "trial": np.tile(np.arange(1, TRIALS + 1), PEOPLE)}
    return pd.DataFrame({**who, "a": met[:, 0], "b": met[:, 1], "c": met[:, 2], "category": label, "response": said})


def conditioning(seed=1):
    rng = np.random.default_rng(seed)
    cue = rng.choice(["A", "B"], ROWS)
    outcome = (rng.random(ROWS) < np.where(cue == "A", 0.8, 0.2)) * 1
    table = categories()[["participant", "trial"]].assign(cue=cue, outcome=outcome)
    return table.assign(response=rng.normal(np.where(cue == "A", 70, 20), 15).round(1))


def fit(data, model=None, **responses):
    model = model or (RESCORLA if isinstance(data, pd.DataFrame) and "category" not in data else EXEMPLAR)
    return cogsim.study({"kind": "fit", **model, "responses": {"data": data, **responses}}, workers=1)


def likelihoods(*arguments, **responses):
    return fit(*arguments, **responses).tables["fits"]["log_likelihood"]


def pasted(question):
    """The line that the refusal gives for the study's file."""
    return tomllib.loads(re.search(r"^  (read = .*)$", str(question), re.MULTILINE)[1])["read"]


RNG = np.random.default_rng(5)
SPOILT = {
    "a participant under another heading": (categories, lambda t: t.rename(columns={"participant": "Versuchsperson"})),
    "numbered, and with no counter": (
        categories,
        lambda t: t.drop(columns=["participant", "trial"]).assign(被験者=np.repeat([4, 9, 2], TRIALS)),
    ),
    "headed as names": (categories, lambda t: t.rename(columns={"participant": "name"})),
    "headed ID": (conditioning, lambda t: t.rename(columns={"participant": "ID"})),
    "sorted by trial": (
        conditioning,
        lambda t: t.sort_values("trial", kind="stable").rename(columns={"participant": "Tier"}).reset_index(drop=True),
    ),
    "sorted by trial, with no counter": (
        categories,
        lambda t: t.sort_values("trial", kind="stable").drop(columns="trial").rename(columns={"participant": "VP"}),
    ),
    "the label in another code": (categories, lambda t: t.assign(Loesung=t["category"].map({"A": "f", "B": "j"}))),
    "a copy of the outcome": (conditioning, lambda t: t.assign(choc=t["outcome"])),
    "a participant's sex as 0 and 1": (conditioning, lambda t: t.assign(sexe=np.repeat([0, 1, 0], TRIALS))),
    "cues as words in capitals": (conditioning, lambda t: t.assign(cue=t["cue"].map({"A": "RED", "B": "GREEN"}))),
    "the side of the screen": (conditioning, lambda t: t.assign(Seite=RNG.choice(["links", "rechts"], ROWS))),
    "a counter under another heading": (categories, lambda t: t.rename(columns={"trial": "essai"})),
    "a clock": (categories, lambda t: t.assign(début=RNG.uniform(1, 3, ROWS).cumsum().round(3))),
    "a reaction time": (categories, lambda t: t.assign(Reaktionszeit=RNG.lognormal(6.5, 0.3, ROWS).round())),
    "a coarse reaction time": (conditioning, lambda t: t.assign(tijd=RNG.lognormal(0, 0.5, ROWS).round(1))),
    "a rating of confidence": (categories, lambda t: t.assign(Sicherheit=RNG.integers(1, 4, ROWS))),
    "accuracy": (categories, lambda t: t.assign(acierto=(t["response"] == t["category"]) * 1)),
    "the key that was pressed": (categories, lambda t: t.assign(Taste=t["response"].map({"A": "f", "B": "j"}))),
    "a standardised response": (
        conditioning,
        lambda t: t.assign(z=t.groupby("participant")["response"].transform(lambda r: (r - r.mean()) / r.std())),
    ),
    "a number for each stimulus": (categories, lambda t: t.assign(Bild=1 + 4 * t["a"] + 2 * t["b"] + t["c"])),
    "a word among reaction times": (categories, lambda t: t.assign(Zeit=["spät", *range(900, 900 - ROWS + 1, -1)])),
    "a participant's sex": (conditioning, lambda t: t.assign(Geschlecht=np.repeat(["w", "m", "w"], TRIALS))),
    "cues as numbers": (conditioning, lambda t: t.assign(cue=t["cue"].map({"A": 1, "B": 2}))),
    "cues as 0 and 1": (
        conditioning,
        lambda t: t.assign(cue=t["cue"].map({"A": 1, "B": 0})).rename(columns={"cue": "Reiz"}),
    ),
    "features as digits": (
        categories,
        lambda t: t.assign(Muster=t[["a", "b", "c"]].astype(str).sum(axis=1)).drop(columns=["a", "b", "c"]),
    ),
}


@pytest.mark.parametrize(("make", "spoil"), SPOILT.values(), ids=SPOILT)
def test_a_column_in_doubt_is_named_and_the_line_to_paste_gives_the_clean_answer(make, spoil, tmp_path):
    clean, model = make(), EXEMPLAR if make is categories else RESCORLA
    (spoilt := spoil(clean)).to_csv(tmp_path / "lab.csv", index=False)
    with pytest.raises(ColumnsInDoubt) as question:
        fit(tmp_path / "lab.csv", model)
    (odd,) = [name for name in spoilt if name not in clean] or ["cue"]
    assert list(pasted(question.value)["columns"]) == [odd]
    assert likelihoods(tmp_path / "lab.csv", model, read=pasted(question.value)) == pytest.approx(likelihoods(clean))


@pytest.mark.parametrize("seed", range(20))
def test_a_tidy_table_is_never_asked_about(seed):
    rng = np.random.default_rng(seed)
    at_random = categories(seed).assign(a=rng.choice([1.5, 2.5, 4, 6.5], ROWS), b=rng.choice([10, 42, 77], ROWS))
    records = {
        "RT (ms)": rng.integers(300, 900, ROWS),
        "block": np.arange(ROWS) % TRIALS // 8,
        "age": 20 + np.arange(ROWS) // TRIALS,
    }
    cues = (
        conditioning(seed)
        .drop(columns="cue")
        .assign(tone=rng.integers(2, size=ROWS), light=np.arange(ROWS) % TRIALS // 24)
    )
    tables = [
        (categories(seed).assign(**records), EXEMPLAR),
        (at_random, EXEMPLAR),
        (conditioning(seed), RESCORLA),
        (cues, RESCORLA),
    ]
    for table, model in tables:
        for rows in (table, table[:TRIALS].drop(columns="participant")):
            (used,) = Study.load({"kind": "fit", **model, "responses": {"data": rows}}, None).tables.values()
            assert set(used.column_names) == set(rows) - {"trial", *records}


@pytest.mark.parametrize("named", [{}, {"stimuli": ["a", "b", "c"]}])
@pytest.mark.parametrize("counter", [["trial"], []])
def test_several_problems_of_one_person_are_asked_about(named, counter):
    table = categories().rename(columns={"participant": "Aufgabe"}).assign(participant="p1")
    table.loc[TRIALS : 2 * TRIALS - 1, "category"] = np.where(table["c"][TRIALS : 2 * TRIALS], "A", "B")
    table = table[["participant", "Aufgabe", *counter, "a", "b", "c", "category", "response"]]
    with pytest.raises(ColumnsInDoubt, match='Aufgabe = "condition"'):
        fit(table, **named)


def test_rows_that_are_out_of_order_are_asked_about_and_can_be_sorted():
    shuffled = (clean := categories()).sort_values(["participant", "category"], kind="stable")
    with pytest.raises(ColumnsInDoubt, match="'trial' is not in the order") as question:
        fit(shuffled)
    assert likelihoods(shuffled, read=pasted(question.value)) == likelihoods(clean)


@pytest.mark.parametrize("heading", ["item_id", "Reiz", "name"])
def test_responses_by_item_are_never_matched_by_position_when_a_column_names_the_items(heading):
    items = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "category": list("AABB")}, index=list("pqrs"))
    answers = pd.DataFrame(
        {"participant": np.repeat([1, 2], 4), "item": list("srqpprqs"), "response": list("BBAAABAB")}
    )

    def by_item(table, **responses):
        fields = {"kind": "fit", **EXEMPLAR, "data": items, "responses": {"data": table, **responses}}
        return cogsim.study(fields, workers=1).tables["fits"]

    with pytest.raises(ColumnsInDoubt, match=f'{heading} = "item"') as question:
        by_item(renamed := answers.rename(columns={"item": heading}))
    assert by_item(renamed, read=pasted(question.value)) == by_item(answers)
    assert by_item(renamed, read={"columns": {heading: "name"}}) == by_item(answers)


@pytest.mark.parametrize("present", [(1, 0), ("yes", "no")])
def test_cues_may_be_headed_with_their_signs(present):
    clean = conditioning()
    cues = {heading: np.where(clean["cue"] == cue, *present) for heading, cue in (("CS+", "A"), ("CS-", "B"))}
    assert likelihoods(clean.drop(columns="cue").assign(**cues)) == pytest.approx(likelihoods(clean))


def test_the_suggestions_for_a_psychopy_file_give_the_clean_answer():
    clean = categories()
    number = clean["trial"] - 1
    loops = {"trials.thisRepN": number // 8, "trials.thisTrialN": number % 8, "trials.thisN": number}
    loops |= {"trials.thisIndex": 4 * clean["a"] + 2 * clean["b"] + clean["c"]}
    keys = {"key_resp.keys": clean["response"], "key_resp.corr": (clean["response"] == clean["category"]) * 1}
    lab = clean[["a", "b", "c"]].assign(corrAns=clean["category"], **loops, **keys, participant=clean["participant"])
    lab.insert(0, "welcome.keys", np.where(number == 0, "space", None))
    with pytest.raises(ColumnsInDoubt) as question:
        fit(lab, EXEMPLAR)
    assert likelihoods(lab, EXEMPLAR, read=pasted(question.value)) == likelihoods(clean)


def test_the_one_feature_that_matters_is_not_taken_for_a_copy_of_the_label():
    table = categories().assign(category=lambda t: np.where(t["a"], "A", "B"))
    with pytest.raises(ColumnsInDoubt) as question:
        fit(table.assign(Bild=[f"{a}{b}{c}.png" for a, b, c in table[["a", "b", "c"]].values], Zeit=RNG.random(ROWS)))
    assert pasted(question.value)["columns"] == {"Zeit": "ignore", "Bild": "ignore"}
    assert "away" not in " ".join(fit(table).notes)


def test_a_name_that_two_people_were_given_is_asked_about():
    with pytest.raises(ColumnsInDoubt, match="starts again for 'p1'"):
        fit(categories().replace({"participant": {"p3": "p1"}}))


def test_a_counter_that_starts_again_unexplained_is_asked_about():
    with pytest.raises(ColumnsInDoubt, match="'trial' starts again"):
        fit(table := categories().drop(columns="participant"))
    assert len(likelihoods(table, read={"columns": {"trial": "ignore"}})) == 1


@pytest.mark.parametrize(
    "names", [["007", "7", "07"], ["3.1", "3.10", "3.100"], [f"2025030110150000{n}" for n in "123"]]
)
@pytest.mark.parametrize("heading", ["participant", "Vp"])
def test_identifiers_stay_as_they_were_typed(names, heading, tmp_path):
    table = conditioning().assign(participant=np.repeat(names, TRIALS)).rename(columns={"participant": heading})
    table.to_csv(tmp_path / "lab.csv", index=False)
    declared = {} if heading == "participant" else {"participant": heading}
    assert fit(tmp_path / "lab.csv", RESCORLA, **declared).tables["fits"]["participant"] == names
    data = cogsim.read(tmp_path / "lab.csv", columns={heading: "participant"} if declared else {})
    assert cogsim.start("kalman", data).algorithm.trials.groups == names
    if declared:
        with pytest.raises(cogsim.InputError, match="was read as numbers"):
            fit(cogsim.read(tmp_path / "lab.csv"), RESCORLA, **declared)


def test_a_run_on_trials_asks_and_the_flags_answer():
    def predictions(data):
        (run := cogsim.start("kalman", data)).sweep()
        return run.summary()["predictions"].tolist()

    clean = conditioning()
    coded = clean.assign(participant=np.repeat([1, 2, 3], TRIALS), cue=clean["cue"].map({"A": 1, "B": 2}))
    with pytest.raises(ColumnsInDoubt, match="--column ID=participant --column 'cue=categorical stimulus'"):
        predictions(coded := coded.rename(columns={"participant": "ID"}))
    expected = predictions(clean.drop(columns="response"))
    assert predictions(cogsim.read(coded, columns={"ID": "participant", "cue": "categorical"})) == expected
    assert predictions(clean) == predictions(clean.set_index(["participant", "trial"])) == expected
    assert predictions(cogsim.read(coded, columns={"ID": "participant", "cue": "continuous"})) != expected


def test_compounds_under_another_heading_are_asked_about():
    table = pd.DataFrame({"Reiz": ["A", "AB", "B", "AB", "A"], "outcome": [1, 1, 0, 1, 1]})
    with pytest.raises(ColumnsInDoubt, match="'AB', which may be a compound"):
        cogsim.start("kalman", table)
    for kind, cues in (("text", ["A", "B"]), ("categorical", ["Reiz=A", "Reiz=AB", "Reiz=B"])):
        assert cogsim.start("kalman", cogsim.read(table, columns={"Reiz": kind})).algorithm.trials.cues == cues


def test_what_is_declared_holds_over_any_heading():
    clean = categories()
    table = clean.rename(columns={"category": "Feedback", "a": "rt", "b": "condition"}).assign(feedback="A", label=1)
    assert likelihoods(table, EXEMPLAR, label="Feedback", stimuli=["rt", "condition", "c"]) == likelihoods(clean)
    with pytest.raises(cogsim.InputError, match="could be 'Feedback' and 'feedback'"):
        fit(table, EXEMPLAR, label="FEEDBACK")


def test_rows_are_kept_codes_mapped_and_a_stimulus_split(tmp_path):
    clean = categories()
    digits = clean[["a", "b", "c"]].astype(str).sum(axis=1).astype(int)  # as a spreadsheet saves 011
    lab = clean.drop(columns=["a", "b", "c"]).assign(
        pattern=digits, stage="main", response=clean["response"].map({"A": 1, "B": 2})
    )
    lab.loc[[5, 60], "response"], clean.loc[[5, 60], "response"] = 0, None
    pd.concat([lab[:2].assign(stage="practice", response="?!"), lab]).to_csv(tmp_path / "lab.csv", index=False)
    read = {"drop": {"stage": "practice"}, "codes": {"response": {0: "", 1: "A", 2: "B"}}, "split": ["pattern"]}
    found = fit(tmp_path / "lab.csv", read=read, stimuli=["pattern"])
    assert found.tables["fits"]["log_likelihood"] == likelihoods(clean)
    assert "lines 2–3 (by 'stage', as asked)" in " ".join(found.notes)
    assert likelihoods(tmp_path / "lab.csv", read=read | {"keep": {"participant": ["p2"]}}) == likelihoods(clean)[1:2]


def with_responses(table, codes):
    return table.assign(**{name: table[name].map(codes) for name in ("category", "response")})


@pytest.mark.parametrize(
    ("table", "responses", "cause"),
    [
        (categories(), {"stimuli": ["a", "response"]}, "'response' cannot be both the response and a stimulus"),
        (categories(), {"response": "a", "read": {"columns": {"a": "stimulus"}}}, "'a' cannot be both"),
        (categories().replace({"response": {"B": "b?"}}), {}, "include 'b\\?', but the categories are 'A' and 'B'"),
        (
            with_responses(categories(), {"A": 1, "B": 2}).assign(response=np.arange(ROWS) % 3),
            {},
            'codes = { response = { 0 = "" } }',
        ),
        (categories().assign(response=np.arange(ROWS) % 3), {"stimuli": ["a"]}, "the categories are 'A' and 'B'"),
        (categories().assign(response=[0, 32, *[70, 74] * (ROWS // 2 - 1)]), {}, "the categories are 'A' and 'B'"),
        (conditioning().assign(response=[9, -1, *[0, 1] * (ROWS // 2 - 1)]), {}, "predicts yes or no"),
        (
            categories().assign(category=lambda t: t["category"].where(t["trial"] < 40, "-")),
            {},
            "No response is ever '-'",
        ),
        (conditioning().assign(response=[-99, *range(1, ROWS)]), {}, "include -99, far from the others"),
        (categories(), {"rule": "linear"}, "'linear' is for numbers"),
        (with_responses(categories(), {"A": 1, "B": 2}), {"rule": "identity"}, "'identity' is for numbers"),
        (conditioning().assign(response=np.arange(ROWS) % 2), {"rule": "linear"}, "'linear' is for numbers"),
        (conditioning().assign(response=np.arange(ROWS) % 3), {}, "predicts yes or no"),
        (conditioning().rename(columns={"response": "Antwort"}), {}, "needs a column that is called 'response'"),
        (conditioning(), {"level": "A"}, "level would have no effect"),
        (conditioning(), {"read": {"drop": {"cue": "C"}}}, "no value of 'cue' to drop called 'C'"),
    ],
)
def test_responses_that_cannot_be_fitted_are_refused_with_the_cause(table, responses, cause):
    with pytest.raises(cogsim.InputError, match=cause):
        fit(table, **responses)


def test_a_few_whole_numbers_are_ratings_once_that_is_said():
    table = conditioning().assign(response=np.arange(ROWS) % 2 * 100)
    assert set(fit(table, read={"columns": {"response": "continuous"}}).tables["fits"]["rule"]) == {"linear"}


OWN_TRIALS = {"kind": "fit", "model": "kalman", "responses": {"data": conditioning()}}
SIMULATION = {"model": "kalman", "text": "3 A+"}


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        (OWN_TRIALS | {"responses": {"data": conditioning(), "rule_params": {"noise": 1}}}, "responses.rule_params"),
        (OWN_TRIALS | {"params": {"diffusion": [0.1, 0.2]}, "fit": {"diffusion": [0.01, 1]}}, "params.diffusion"),
        (OWN_TRIALS | {"params": {"diffusion": 5}, "fit": {"diffusion": [0.01, 1]}}, "params.diffusion"),
        *(
            (OWN_TRIALS | {key: value}, key)
            for key, value in [
                ("measures", ["x"]),
                ("block", 2),
                ("participants", 5),
                ("orders", "shuffled"),
                ("folds", 1),
            ]
        ),
        (OWN_TRIALS | {"text": "3 A+", "responses": {"data": conditioning(), "stimuli": ["cue"]}}, "responses.stimuli"),
        *((SIMULATION | {key: value}, key) for key, value in [("starts", 1), ("folds", 2), ("read", {"skip": 1})]),
        (SIMULATION | {"responses": {"rule": "linear"}}, "responses.rule"),
        (SIMULATION | {"params": {"diffusion": 1}, "vary": {"diffusion": [1, 2]}}, "params.diffusion"),
        (SIMULATION | {"kind": "compare", "orders": "all"}, "orders"),
        (SIMULATION | {"kind": "recover", "responses": {"participant": "who"}}, "responses.participant"),
    ],
)
def test_a_key_that_would_have_no_effect_is_refused(fields, key):
    with pytest.raises(cogsim.InputError, match=f"{key} would have no effect"):
        cogsim.study(fields, workers=1)


def test_folds_that_are_asked_for_and_a_value_to_search_from_are_honoured():
    from cogsim.fitting.search_space import SearchSpace

    assert "held_out" in cogsim.study(OWN_TRIALS | {"folds": 2}, workers=1).tables["fits"]
    assert "held_out" not in cogsim.study(OWN_TRIALS, workers=1).tables["fits"]
    design = cogsim.start("rescorla-wagner", pd.DataFrame({"A": [1, 1], "outcome": [1, 0]})).setup
    box = SearchSpace.of({"rate": (0.01, 1)}, design, {"rate": 0.123})
    assert box.values(box.scan(1, 1)[-1]) == pytest.approx({"rate": 0.123})


def test_a_folder_has_a_file_for_each_participant_and_none_is_skipped(tmp_path):
    table = categories()
    for name, rows in table.groupby("participant"):
        rows.drop(columns="participant").to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "run.log").write_text("started")
    found = fit(tmp_path)
    assert found.tables["fits"] == fit(table).tables["fits"] and "'run.log' (not tables)" in " ".join(found.notes)
    (tmp_path / "p2.csv").write_text((tmp_path / "p2.csv").read_text().replace("\n3,", "\n3,,", 1))
    with pytest.raises(cogsim.InputError, match=r"Line 4 of p2\.csv"):
        fit(tmp_path)
    assert fit(tmp_path, read={"files": "p[13].csv"}).tables["fits"]["participant"] == ["p1", "p3"]
    write_csv(tmp_path / "p2.csv", [["trial", "a", "b", "c", "category", "response"]])
    with pytest.raises(cogsim.InputError, match=r"p2\.csv has no rows"):
        fit(tmp_path)


def test_no_sheet_is_skipped_for_a_fault_and_sheets_of_groups_are_asked_about(tmp_path):
    def workbook(sheets):
        with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
            for name, sheet in sheets.items():
                sheet.to_excel(book, sheet_name=name, index=False)
        return tmp_path / "lab.xlsx"

    table = categories()
    sheets = {name: rows.drop(columns="participant") for name, rows in table.groupby("participant")}
    slip = sheets["p2"].astype({"b": object})
    slip.iloc[3, 2] = "n.a."
    for changed, cause in (
        (slip, r"line 5 of p2, of column 'b' holds 'n\.a\.'"),
        (sheets["p2"].rename(columns={"response": "respones"}), "differ in the columns"),
        (sheets["p2"][:0], "sheet 'p2' of lab.xlsx has no rows"),
    ):
        with pytest.raises(cogsim.InputError, match=cause):
            fit(workbook(sheets | {"p2": changed}))
    with pytest.raises(cogsim.InputError, match="holds several participants"):
        fit(workbook({"young": table[: 2 * TRIALS], "old": table[2 * TRIALS :]}))
    assert likelihoods(tmp_path / "lab.xlsx", read={"sheet": "*"}) == likelihoods(table)


def test_a_participant_who_cannot_be_fitted_is_named():
    table = conditioning()
    table.loc[table["participant"] == "p2", "response"] = None
    assert "1 fit failed, of 'p2'" in " ".join(fit(table).notes)


def test_a_fit_whose_data_were_left_out_is_rebuilt_from_the_file_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("cogsim.studies.workers.cores", lambda: 1)
    table = (
        conditioning()
        .rename(columns={"participant": "Vp", "response": "CR"})
        .assign(cue=lambda t: (t["cue"] == "A") + 1)
    )
    table.assign(Vp=np.repeat(["01", "1", "2"], TRIALS), Zeit="spät").to_csv(tmp_path / "lab.csv", index=False)
    found = fit(
        tmp_path / "lab.csv",
        RESCORLA,
        participant="Vp",
        response="CR",
        stimuli=["cue"],
        read={"columns": {"cue": "categorical"}},
    )
    found.figures["check"].save(tmp_path / "check.svg", data=False)
    assert rebuild(tmp_path / "check.svg", {}, OfferedData([DataSource([tmp_path / "lab.csv"])])).differing == []


@pytest.mark.long
def test_norburys_people_are_fitted_as_the_refusal_suggests(real_data):
    fields = {"model": "rescorla-wagner", "fit": {"rate": [0.01, 1]}}
    with pytest.raises(ColumnsInDoubt) as question:
        fit(real_data / "trials" / "norbury_extinction.csv", fields, response="CR")
    found = likelihoods(
        real_data / "trials" / "norbury_extinction.csv", fields, response="CR", read=pasted(question.value)
    )
    assert len(found) == 56 and sum(found) == pytest.approx(-13085.6, abs=0.1)
