"""Choosing a fit's method, priors, held values and split check in the window. Every response is simulated."""

import pytest
import tomli_w

from cogsim.errors import InputError
from cogsim.ui.studies.parameters import PRIOR_COLUMN, parse_bounds, range_text
from tests.studies.simulated_people import RESCORLA, fitted, ratings


def test_the_form_runs_the_hierarchical_fit_that_a_file_would_and_saves_it(user, tmp_path):
    table = ratings(0.1, 0.2, 0.4)
    table.to_csv(tmp_path / "ratings.csv", index=False)
    (tmp_path / "fit.toml").write_text(
        tomli_w.dumps({"kind": "fit", "models": {"RW": RESCORLA}, "responses": {"data": "ratings.csv"}})
    )
    user.window.open_paths([tmp_path / "fit.toml"])
    form = user.window.studies.form
    parameters, options = form.models.tables["RW"], form.fit_options
    assert parameters.isColumnHidden(PRIOR_COLUMN) and form.numbers["draws"].isHidden()
    user.choose(options.method, "hierarchical Bayesian")
    assert parameters.cell(0, PRIOR_COLUMN).text() == "log-uniform"
    parameters.cell(0, PRIOR_COLUMN).setText("beta(2, 5)")
    form.numbers["draws"].setValue(40)
    options.spread.setValue(0.5)
    options.rule_values.setText("intercept = 0; slope ~ normal(10, 2)")
    options.check_by.setEditText("outcome")
    user.run_study()

    models = {"RW": RESCORLA | {"priors": {"rate": "beta(2, 5)"}}}
    responses = {"hold": {"intercept": 0}, "priors": {"slope": "normal(10, 2)"}, "check_by": ["outcome"]}
    wanted = fitted(
        tmp_path / "ratings.csv", models, {"method": "hierarchical", "draws": 40, "group_spread": 0.5}, **responses
    )
    found = user.window.studies.outcome.results
    assert (found.tables["group"], found.tables["checks"]) == (wanted.tables["group"], wanted.tables["checks"])
    fields = form.fields()
    form.show_fields(fields, tmp_path)
    assert form.fields() == fields
    options.rule_values.setText("slope 100")
    with pytest.raises(InputError, match="not 'slope 100'"):
        form.fields()


@pytest.mark.parametrize(
    ("text", "bounds"),
    [("0.1 to 10", [0.1, 10]), ("0.1 to 10 each", {"each": [0.1, 10]}), ("0.1 to 10, 1 to 5", [[0.1, 10], [1, 5]])],
)
def test_bounds_are_typed_for_one_number_or_for_a_list(text, bounds):
    assert parse_bounds("sensitivity", text) == bounds and range_text(bounds, fitting=True) == text
