"""Discovering a graph, drawing one, and reasoning over it."""

import numpy as np
from PySide6.QtCore import Qt

from cogsim.data.domains import arguments, graphs
from cogsim.models.drawing import networks


def graph_of(user):
    return graphs.graph_in(user.snapshot.setup.inputs["graph"])


def click_on(user, name):
    graph = graph_of(user)
    user.wait(lambda: user.window.board.panes[0].figure)
    user.stroke(networks.node_positions(graph)[graph.node(name)])


def test_a_graph_that_was_found_is_reasoned_over_and_outlasts_a_file_of_arguments(user, tmp_path):
    user.choose_model("forms")
    user.choose(user.window.sidebar.examples, "Months, from similarities")
    user.window._set_parameters({"forms": "chain, ring"})
    user.wait(lambda: user.snapshot.run and user.snapshot.run.at_start)
    assert not user.window.sidebar.handover_button.isEnabled()
    user.press("Sweep")
    user.wait(lambda: user.snapshot.run.finished)
    user.window.board.reveal("chain")
    user.click(user.window.sidebar.handover_button)
    user.wait(lambda: user.snapshot.setup.model.name == "induction" and user.snapshot.run)
    assert graph_of(user).source.startswith("the chain of")
    for name in ("Jan", "Jul", "Jul"):
        click_on(user, name)
    assert arguments.write(user.data) == "Jan, not Jul -> all"
    user.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert arguments.write(user.data) == "Jan, Jul -> all"
    (tmp_path / "rated.csv").write_text("premise1,conclusion,strength\nJan,Feb,.9\nMar,Jun,.5\nApr,Oct,.2\n")
    user.window.open_paths([tmp_path / "rated.csv"])
    user.wait(lambda: len(user.data) == 3)
    assert [mark.label.split(",")[0] for mark in user.pane("people").figure.legend] == [
        "model",
        "maximum similarity",
        "coverage",
    ]


def test_a_food_web_is_drawn_named_and_erased(user, qtbot):
    user.choose_model("induction")
    user.click(user.window.sidebar.draw)
    editor = user.editor("graph")

    def draw(*places, name=""):
        user.stroke(*places, canvas=editor.canvas)
        qtbot.keyClicks(editor.field, name)
        qtbot.keyClick(editor.field, Qt.Key.Key_Return)
        user.wait()

    draw((0.2, 0.1), name="grass")
    draw((0.2, 0.1), (0.5, 0.5), name="hare")
    draw((0.5, 0.5), (0.9, 0.9), name="fox")
    draw((0.7, 0.7), name="2")
    user.stroke((1.0, 0.3), canvas=editor.canvas)
    user.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert graph_of(user).names == ("grass", "hare", "fox")
    user.click(editor.arrows)
    assert graph_of(user).edge_list() == [["grass", "hare", 1], ["hare", "fox", 2]]
    click_on(user, "grass")
    assert "hare: 0.55" in user.pane("spread").figure.text
    draw((0.2, 0.1), name="clover")
    assert arguments.write(user.data) == "clover -> all"
    user.click(editor.tools["Move"])
    draw((0.9, 0.9), (1.1, 0.2))
    np.testing.assert_allclose(graph_of(user).positions[2], (1.1, 0.2), atol=0.02)
    user.click(editor.tools["Erase"])
    draw((0.2, 0.1))
    assert (graph_of(user).edge_list(), arguments.write(user.data)) == ([["hare", "fox", 2]], "-> all")
