import numpy as np
import pytest

import cogsim
from cogsim.data.domains import arguments
from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.models import find
from cogsim.session.compatible_models import choose_model_for, find_compatible_models, input_role_for, plausible_kinds
from cogsim.session.workbench import Workbench
from tests.session.helpers import CLOUDS, points


def example_stimuli(model: str) -> Table:
    return Workbench(find(model)).workspace.setup.data


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("density", "values"),
        ("prototype", "categories"),
        ("kalman", "trials"),
        ("features", "images"),
        ("aspects", "pairs"),
        ("induction", "arguments"),
    ],
)
def test_an_example_looks_like_its_own_kind_of_stimuli(model: str, kind: str) -> None:
    assert kind in plausible_kinds(example_stimuli(model))


def test_numbers_are_points_up_to_three_columns_and_cells_beyond() -> None:
    wide = np.hstack([CLOUDS, CLOUDS + 1])
    assert (plausible_kinds(points(wide[:, :3])), plausible_kinds(points(wide))) == (("points",), ("cells",))


def test_models_made_for_the_stimuli_are_listed_apart_from_those_that_can_merely_take_them() -> None:
    found = find_compatible_models(points())
    assert {find("mixture"), find("gp")} <= set(found.made_for) and find("crosscat") in found.others
    assert find("mixture") in find_compatible_models(points().without_columns([1])).made_for
    assert not set(found.made_for) & set(found.others)
    assert find("coin") not in [*found.made_for, *found.others]


def test_the_present_model_is_kept_if_it_suits_and_gets_its_default_parameters() -> None:
    work = Workbench(find("crosscat"))
    setup, message = choose_model_for(points(), False, work)
    assert setup.model is work.model is find("crosscat") and message == ""
    assert setup.params == work.model.params()


def test_images_bring_a_model_of_images_and_the_message_says_why() -> None:
    work = Workbench(find("mixture"))
    setup, message = choose_model_for(example_stimuli("features"), False, work)
    assert setup.model is work.model is find("features") and "It is made for images." in message


def test_a_file_that_a_model_of_typed_stimuli_refuses_is_not_passed_to_another() -> None:
    work = Workbench(find("coin"))
    with pytest.raises(InputError):
        choose_model_for(points(), False, work)
    assert work.model is find("coin")


def test_new_arguments_go_to_induction_which_keeps_its_graph() -> None:
    work = Workbench(find("coin"))
    setup, message = choose_model_for(arguments.parse("cow -> horse"), False, work)
    assert setup.model is find("induction") and message == "The model is now Property induction."
    assert len(setup.data) == 1 and setup.inputs["graph"] is work.workspace.setup.inputs["graph"]


def test_a_graph_or_a_tree_is_known_as_a_further_input(tmp_path) -> None:
    induction = find("induction")
    (tmp_path / "tree.nwk").write_text("((a:1,b:1):1,c:2);")
    assert input_role_for(Workbench(induction).workspace.setup.inputs["graph"], induction) == "graph"
    assert input_role_for(cogsim.read(tmp_path / "tree.nwk"), find("aspects")) == "tree"
    assert input_role_for(example_stimuli("induction"), induction) == ""
