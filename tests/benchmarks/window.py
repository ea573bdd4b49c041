"""The window's own measures, by the clock on the wall. Without a display it is drawn offscreen."""

import operator
import os
import tempfile
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from time import perf_counter, time

from tests.benchmarks.timing import REPEATS, serve

SECONDS = 5.0  # of each spell of playing
PAUSES = (0.4, 0.1, 0.2)  # seconds between keys; after the shorter ones the costly views are being redrawn
LONG_RUN = 10_000  # sweeps


def launched(script, path=None):
    """Start the product as a user does, and run a script in its event loop. The script yields what it waits for."""
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from cogsim.ui.shell import autosave, launch
    from cogsim.ui.shell.window import Window

    found, show = {}, Window.show

    def shown(window):
        window.resize(1366, 740)
        show(window)
        steps, timer = script(window, found), QTimer(window, interval=10)
        waiting = [lambda: True]

        def go_on():
            if waiting[0]():
                waiting[0] = next(steps, None)
                if waiting[0] is None:
                    timer.stop()
                    window.leave()
                    QApplication.quit()

        timer.timeout.connect(go_on)
        timer.start()

    with tempfile.TemporaryDirectory() as folder:
        Window.show, autosave.home = shown, lambda: Path(folder)
        launch.launch(path)
    return found


def answered(window):
    return lambda: window.snapshot and window.snapshot.run and window.snapshot.serial == window.worker.serial


def opened(window):
    """The many points are in, and start-up, which is measured by itself, is over."""
    from cogsim.session.snapshot import arviz_loader

    return lambda: answered(window)() and len(window.snapshot.setup.data) > 1000 and not arviz_loader().is_alive()


def stalls_until(condition, gaps):
    last = [perf_counter()]

    def watch():
        gaps.append(perf_counter() - last[0])
        last[0] = perf_counter()
        return condition()

    return watch


def places_painted(window):
    """A set that gathers where the chain stood each time that the first pane was painted."""
    from PySide6.QtCore import QEvent, QObject

    class Watch(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                places.add(window.snapshot.run.whereabouts)
            return False

    places = set()
    window.board.panes[0].canvas.viewport().installEventFilter(Watch(window))
    return places


def with_points(script, sweeps):
    import cogsim
    from tests.benchmarks.workloads import gaussian_mixture

    run = cogsim.start("mixture", gaussian_mixture()[0])
    run.sweep(sweeps)
    with tempfile.TemporaryDirectory() as folder:
        run.save(path := Path(folder) / "points.cogsim")
        return launched(lambda window, found: script(window, found, run), path)


def playing():
    """Spells in the window take turns with spells of the same run outside it."""

    def script(window, found, run):
        yield opened(window)
        frames, gaps, rates, shares = places_painted(window), [], [], []
        for _ in range(REPEATS):
            began, first = perf_counter(), window.snapshot.run.sweep
            frames.clear()
            window.transport.play(True)
            yield stalls_until(lambda began=began: perf_counter() > began + SECONDS, gaps)
            seconds, swept = perf_counter() - began, window.snapshot.run.sweep - first
            rates.append(len(frames) / seconds)
            window.transport.play(False)
            yield answered(window)
            began = perf_counter()
            run.sweep(swept)
            shares.append((perf_counter() - began) / seconds)
        found |= {"frames a second": median(rates), "share of speed": median(shares), "longest stall": max(gaps)}

    yield with_points(script, 100)


def stepping():
    def script(window, found, run):
        yield opened(window)
        waits, painted = {"Step": [], "Back": []}, places_painted(window)
        moves = ["Step"] * 4 + ["Back"] * 8 + ["Step"] * 6  # across the end of a sweep, both ways
        for move, pause in zip(moves, cycle(PAUSES)):
            until = perf_counter() + pause
            yield lambda until=until: perf_counter() > until
            began = perf_counter()
            painted.clear()
            window.transport.moves[move].trigger()
            yield lambda: answered(window)() and window.snapshot.run.whereabouts in painted
            waits[move].append(perf_counter() - began)
        for move, seconds in waits.items():
            found |= {f"{move}, median": median(seconds), f"{move}, longest": max(seconds)}

    yield with_points(script, LONG_RUN)


def with_board(script, run, panel):
    """Open a run with this panel in the first place of its usual board, and run the script once all is drawn."""
    from cogsim.session.snapshot import arviz_loader

    def after_opening(window, found):
        yield lambda: answered(window)() and window.snapshot.setup.data.digest == run.setup.data.digest
        window.board.put_first([panel])
        yield lambda: answered(window)() and not window.snapshot.lagging and not arviz_loader().is_alive()
        yield from script(window, found)

    with tempfile.TemporaryDirectory() as folder:
        run.save(path := Path(folder) / "board.cogsim")
        return launched(after_opening, path)


def paint_times(canvas, describe):
    """A list that gathers the time of each painting of a canvas, with what `describe` then says of its figure."""
    from PySide6.QtCore import QEvent, QObject

    class Watch(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                times.append((perf_counter(), describe(canvas.figure)))
            return False

    times = []
    canvas.viewport().installEventFilter(Watch(canvas))
    return times


def nine_mixtures():
    import cogsim
    from cogsim.board.panel import Factor, Panel
    from tests.benchmarks.workloads import gaussian_mixture

    def script(window, found):
        painted = paint_times(
            window.board.panes[0].grid.cells[-1].canvas, lambda figure: window.snapshot.run.whereabouts
        )
        gaps, rates, first = [], [], window.snapshot.run.sweep
        for _ in range(REPEATS):
            began = perf_counter()
            painted.clear()
            window.transport.play(True)
            yield stalls_until(lambda began=began: perf_counter() > began + SECONDS, gaps)
            rates.append(len({whereabouts for _, whereabouts in painted}) / (perf_counter() - began))
            window.transport.play(False)
            yield lambda: answered(window)() and not window.snapshot.lagging
        sweeps = (window.snapshot.run.sweep - first) / (REPEATS * SECONDS)
        found |= {"frames a second": median(rates), "longest stall": max(gaps), "sweeps a second": sweeps}

    run = cogsim.start("mixture", gaussian_mixture()[0][:200])
    run.sweep(10)
    yield with_board(script, run, Panel("clusters", (Factor("alpha", (0.1, 1.0, 10.0)), Factor("seed", (1, 2, 3)))))


def delays(changes, painted, has_shown):
    """Make each change in turn, and return the seconds from each until a painting shows it."""
    waits = []
    for change, pause in zip(changes, cycle((0.03, 0.05))):
        until = perf_counter() + pause
        yield lambda until=until: perf_counter() > until
        began, wanted = perf_counter(), change()
        yield lambda wanted=wanted: painted and has_shown(painted[-1][1], wanted)
        waits.append(next(when for when, shown in painted if when > began and has_shown(shown, wanted)) - began)
    return {"median": median(waits), "longest": max(waits)}


def dragging():
    """One of 1,000 points is dragged while the mixture plays at full speed."""
    import cogsim
    from cogsim.board.panel import Panel
    from tests.benchmarks.workloads import gaussian_mixture

    def first_x(figure):
        return next(mark.x[0] for mark in figure.marks if getattr(mark, "groups", None) is not None)

    def script(window, found):
        def drag_to(x):
            window.stimuli.preview(window.stimuli.table.with_cells(0, 0, x))
            return x

        painted = paint_times(window.board.panes[0].canvas, first_x)
        window.transport.play(True)
        start = window.stimuli.table.values[0, 0]
        found |= yield from delays(
            [partial(drag_to, start + 0.05 * step) for step in range(1, 61)], painted, operator.eq
        )

    run = cogsim.start("mixture", gaussian_mixture()[0][:1000])
    run.sweep(10)
    yield with_board(script, run, Panel("clusters"))


def sliding():
    """The slider of the noise is moved, under five Gaussian processes of 50 points with different length scales."""
    import numpy as np

    import cogsim
    from cogsim.board.panel import Factor, Panel

    def script(window, found):
        slider, canvas = window.sidebar.form.fields["noise"].slider, window.board.panes[0].grid.cells[-1].canvas

        def slide():
            slider.setValue(slider.value() + 1)
            return canvas.figure.marks[1].y.tobytes()

        painted = paint_times(canvas, lambda figure: figure.marks[1].y.tobytes())
        slider.setSliderDown(True)
        found |= yield from delays([slide] * 60, painted, operator.ne)

    x = np.linspace(0, 10, 50)
    run = cogsim.start(
        "gp", np.c_[x, np.sin(x) + np.random.default_rng(0).normal(0, 0.2, 50)], lengthscale=1, amplitude=1, noise=0.1
    )
    run.sweep()
    yield with_board(script, run, Panel("function", (Factor("lengthscale", (0.1, 0.3, 1.0, 3.0, 10.0)),)))


def figure_edits():
    """Six panels of four models are edited in the figure editor. An edit is timed until its preview is painted."""
    from PySide6.QtCore import QEvent, QObject

    import cogsim
    from cogsim.session import figure_edits as edits
    from tests.harness.runs import example_run

    def script(window, found):
        class Watch(QObject):
            def eventFilter(self, watched, event):
                if event.type() == QEvent.Type.Paint:
                    painted.append((perf_counter(), editor.link.shown))
                return False

        def edit(change):
            before = editor.link.shown
            editor.link.edit("edit", change)
            return before

        def resized(figure, size):
            return replace(figure, page=replace(figure.page, font_size=size))

        yield answered(window)
        editor, painted = window.figures.editor, []
        editor.begin(lambda work: plate.composition)
        yield lambda: editor.link.shown and editor.link.is_up_to_date
        editor.page_view.installEventFilter(Watch(editor))
        changes = {
            "a title": lambda step, figure: edits.with_words(figure, step % 6, "title", f"Title {step}"),
            "limits": lambda step, figure: edits.with_limits(figure, 3, "x", (-1.0, 12.0 + step)),
            "the font size": lambda step, figure: resized(figure, 7 + step / 20),
        }
        for name, change in changes.items():
            steps = [partial(edit, partial(change, step)) for step in range(1, 21)]
            found[name] = yield from delays(steps, painted, operator.is_not)

    views = {
        ("mixture", "three-clouds"): ["clusters", "coassignment", "count"],
        ("gp", "wave"): ["function"],
        ("kalman", "backward-blocking"): ["weights"],
        ("features", "shapes"): ["images"],
    }
    runs = {key: example_run(*key) for key in views}
    for run in runs.values():
        run.sweep(200)
    plate = cogsim.compose([runs[key].figure(names, chain=0) for key, names in views.items()])
    yield launched(script)


def starting(began, model="mixture"):
    """`began` is when the process was started. Ready means that a first step has been made and drawn."""

    def script(window, found):
        from cogsim import models

        window.switch_model(models.find(model))
        yield lambda: window.snapshot and window.model.name == model
        window.repaint()
        found["shown"], gaps = time() - began, []
        yield stalls_until(answered(window), gaps)
        if window.snapshot.run.finished:
            window.transport.moves["Restart"].trigger()
        window.transport.step()
        yield answered(window)
        found["ready"], found["longest stall"] = time() - began, max(gaps)

    yield launched(script)


def importing(began):
    import numba, pyqtgraph, PySide6.QtWidgets  # noqa: E401, F401, I001  # fmt: skip

    yield {"ready": time() - began}


if __name__ == "__main__":
    serve(globals())
