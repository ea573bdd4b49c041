"""The figures of docs/performance.md: python -m tests.benchmarks [PART ...]"""

import argparse
import tempfile
from itertools import product
from statistics import median
from time import time

import numpy as np
import psutil

from cogsim.analysis.diagnostics import diagnose
from cogsim.fitting.posterior_sampling import CHAINS
from cogsim.models import REGISTRY
from tests.benchmarks.fit_workloads import PEOPLE
from tests.benchmarks.likelihoods import CASES
from tests.benchmarks.processes import ROOT, in_turn, once, source_at
from tests.benchmarks.timing import REPEATS, TRACED
from tests.benchmarks.workloads import MIXTURES
from tests.harness import REAL_DATA
from tests.harness.compiling import WITH_COMPILED_CODE

RELEASE, RELEASE_COMMIT = "cogsim 0.1.0", "e0e81fd"
COMPILED = {"COGSIM_WAIT_FOR_COMPILER": "1"}  # so that nothing is interpreted while the compiler is at work


def middle(figures, name="seconds"):
    return median(each[name] for each in figures)


def duration(seconds):
    if seconds < 0.0009995:
        return f"{1e6 * seconds:.3g} µs"
    return "never" if seconds == np.inf else f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def against(work, ours, peer, theirs, remark=""):
    ratio = middle(theirs) / middle(ours)
    row(work, duration(middle(ours)), peer, duration(middle(theirs)), f"{ratio:.1f}×", remark)


def effective(figures):
    """Samples a second, of the adjusted Rand index with the true clusters."""
    ess = diagnose(np.array([figures[0]["trace"]])).ess
    return "never moves" if ess is None else f"{ess / TRACED / middle(figures):.3g}"


def error(ours, theirs, most=np.inf):
    largest = np.abs(np.subtract(ours[0]["answer"], theirs[0]["answer"])).max()
    assert largest < most, f"The answers differ by {largest}."
    return f"answers differ by {largest:.1g}"


def sweeps():
    for name in MIXTURES:
        kernels = [("peers.lace_sweep", name, kernel, TRACED) for kernel in ("gibbs", "slice")]
        by_default = ("ours.mixture_sweep", name, TRACED, 10_000, True)
        ours, usual, gibbs, sliced = in_turn(("ours.mixture_sweep", name, TRACED), by_default, *kernels)
        for peer, theirs in (("pylace, Gibbs", gibbs), ("pylace, slice", sliced)):
            remark = f"ESS/s {effective(ours)} against {effective(theirs)}"
            against(f"sweep, 10,000 × {name}", ours, peer, theirs, remark)
        against("the same, by default", usual, "pylace, Gibbs", gibbs, f"ESS/s {effective(usual)}")


def cold():
    for name in MIXTURES:
        ways = (["gibbs"], ["gibbs", "sams"], ["slice", "sams"])
        peers = {f"pylace, {' + '.join(way)}": ("peers.lace_cold", name, *way) for way in ways}
        peers["bnpy"] = ("peers.bnpy_cold", name)
        ours, usual, *theirs = in_turn(("ours.mixture_cold", name), ("ours.mixture_cold", name, True), *peers.values())
        best, *others = sorted(zip(peers, theirs, strict=True), key=lambda peer: middle(peer[1]))
        remark = "; ".join(f"{peer}: {duration(middle(figures))}" for peer, figures in others)
        against(f"from cold, {name}", ours, *best, remark)
        against("the same, by default", usual, *best)


def features():
    ours, theirs = in_turn(("ours.features_sweep",), ("peers.ibp_sweep",))
    against("IBP sweep, 100 images", ours, "sta-663-ibp", theirs)


def gp():
    ours, exact, rough = in_turn(("ours.gp_fit",), ("peers.sklearn_fit",), ("peers.george_fit", "approximate"))
    against("GP fit and 500 predictions", ours, "scikit-learn", exact, error(ours, exact, 1e-6))
    against("GP fit and 500 predictions", ours, "george, approximate", rough, error(ours, rough))
    ours, exact = in_turn(("ours.gp_learn",), ("peers.george_learn",))
    against("GP hyperparameters", ours, "george, dense", exact, error(ours, exact, 0.1))
    ours, exact, rough = in_turn(("ours.gp_add",), ("peers.george_add", "dense"), ("peers.george_add", "approximate"))
    against("one more GP point", ours, "george, dense", exact, error(ours, exact, 1e-5))
    against("one more GP point", ours, "george, approximate", rough, error(ours, rough))


def composites():
    ours, theirs = in_turn(("ours.irm_sweep",), ("peers.hirm_sweep",))
    against("IRM sweep, 500 × 500", ours, "hirm", theirs)
    gibbs, usual, theirs = in_turn(("ours.crosscat_sweep", 0), ("ours.crosscat_sweep", 1), ("peers.lace_crosscat",))
    against("CrossCat sweep, 2,000 × 30, Gibbs moves", gibbs, "pylace, Gibbs", theirs)
    against("the same, with split-merge", usual, "pylace, Gibbs", theirs)
    ours, theirs = in_turn(("ours.nested_sweep",), ("peers.tomotopy_sweep",))
    trees = (f"{each[0]['agreement']:.2f} with {each[0]['nodes']} nodes" for each in (ours, theirs))
    against("nested CRP sweep, 1,000 documents", ours, "tomotopy", theirs, f"leaves' index {' against '.join(trees)}")


def priors():
    exchangeable = ("crp", "pitman-yor", "finite", "learn")
    works = {f"`mixture`, 10,000 × {name}": ("ours.mixture_sweep_under", name) for name in MIXTURES}
    works |= {"`irm`, 500 × 500": ("ours.irm_sweep",), "`crosscat`, 2,000 × 30": ("ours.crosscat_sweep", 1)}
    for work, measure in works.items():
        crp, *others = in_turn(*((*measure, prior) for prior in exchangeable))
        clusters = " ".join(str(each[0].get("clusters", "")) for each in (crp, *others))
        row(work, duration(middle(crp)), *(f"{middle(each) / middle(crp):.2f}×" for each in others), clusters)
    for algorithm, prior in product(("gibbs", "particle"), ("crp", "sticky", "temporal")):
        by_size = in_turn(*(("ours.sweep_in_order", prior, algorithm, items) for items in (250, 1000, 4000)))
        row(algorithm, prior, *(duration(middle(each)) for each in by_size))


def segmentation():
    if not (corpus := REAL_DATA / "text" / "br-phono.txt").exists():
        return row("segmentation", f"skipped: {corpus} is not here")
    found = once("ours.segmentation", str(corpus), 20_000)
    row("20,000 unigram sweeps", duration(found["seconds"]), f"token F {found['token_f']:.3f}")


def forms():
    if not (animals := REAL_DATA / "forms" / "animals.csv").exists():
        return row("forms", f"skipped: {animals} is not here")
    found = once("ours.forms", str(animals))
    row("eight forms of the 33 animals", duration(found["seconds"]), f"best score {found['score']:.1f}")


def engine():
    for name in (*MIXTURES, "features"):
        row(f"engine's addition, {name}", f"{middle(*in_turn(('ours.overhead', name)), 'added'):.1%}")
    for name in MIXTURES:
        row(f"sweeps a second, 20 × {name}", f"{1 / middle(*in_turn(('ours.few_items', name))):,.0f}")
    one, two, apart = map(middle, in_turn(*(("ours.mixture_chains", n) for n in (1, 2)), ("ours.two_processes",)))
    row("two chains against one", f"{two / one:.2f}× (two processes: {apart / one:.2f}×)")


def scaling():
    pairs = {name: [("ours.mixture_sweep", name, 0, items) for items in (10_000, 100_000)] for name in MIXTURES}
    pairs["features"] = [("ours.features_sweep", images) for images in (1000, 10_000)]
    for name, pair in pairs.items():
        few, many = map(middle, in_turn(*pair))
        row(f"ten times the items, {name}", f"{many / few:.1f}× ({duration(few)} to {duration(many)})")
    row("100,000 × 32, with its point estimate", f"{once('ours.memory')['megabytes']:.0f} MB")


def studies():
    seconds = sorted(each["seconds"] for each in in_turn(("ours.study", "shepard", 2))[0])
    row("Shepard's six types", f"{duration(median(seconds))} ({seconds[0]:.1f} to {seconds[-1]:.1f})")
    for example in ("order-effects", "priors"):
        learners = learners_in_a_minute(example)
        one, two, apart = in_turn(*(("ours.study", example, n, learners, k) for n, k in ((1, 1), (2, 1), (1, 2))))
        assert len({each["answer"] for each in (*one, *two)}) == 1, "The results differ."
        turns = sorted(alone["seconds"] / both["seconds"] for alone, both in zip(one, two, strict=True))
        row(
            f"two workers against one, {example} with {learners:,} learners",
            f"{middle(one) / middle(two):.2f}× ({duration(middle(one))} to {duration(middle(two))})",
            f"turns {turns[0]:.2f}× to {turns[-1]:.2f}×",
            f"two commands with half each: {middle(one) / middle(apart):.2f}×",
        )


def learners_in_a_minute(example, pilot=100):
    _, starting_up, whole = (once("ours.study", example, 1, n)["seconds"] for n in (1, 1, pilot))  # the first compiles
    return int(round(pilot * (60 - starting_up) / (whole - starting_up), -1))


def fits():
    for case in CASES:
        one_likelihood(case)
    with source_at(RELEASE_COMMIT) as release:
        if release is None:
            row(RELEASE, f"skipped: git has no commit {RELEASE_COMMIT} here")
        for kind in ("ratings", "yes/no"):
            whole_fit(kind, release)


def one_likelihood(case):
    ways = [("likelihoods.in_a_fit", case, sets) for sets in (1, CHAINS)]
    ways += [("likelihoods.search_step", case, is_bare) for is_bare in (False, True)]
    bare, alone, together, step, bare_step = in_turn(("likelihoods.bare", case), *ways, **COMPILED)
    error(alone, bare, 1e-8)
    error(together, bare, 1e-8)
    pairs = (map(middle, pair) for pair in ((alone, bare), (together, bare), (step, bare_step)))
    cells = (f"{ours / loop:.1f}× ({duration(ours)})" for ours, loop in pairs)
    row(case, duration(middle(bare)), *cells)


def whole_fit(kind, release):
    sides = {
        "ours": ("whole_fits.in_python", str(ROOT), kind),
        "cpm-toolbox": ("peer_fits.cpm", kind, PEOPLE),
        "PyBADS": ("peer_fits.pybads", kind, 1),
    }
    comparisons = []
    if release:
        sides |= {
            RELEASE: ("whole_fits.in_python", release, kind),
            "our command": ("whole_fits.as_command", str(ROOT), kind),
            "release's command": ("whole_fits.as_command", release, kind),
        }
        comparisons = [
            ("by default", "ours", RELEASE, RELEASE),
            ("the whole command", "our command", RELEASE, "release's command"),
        ]
    comparisons += [("by default", "ours", peer, peer) for peer in ("cpm-toolbox", "PyBADS")]
    found = dict(zip(sides, in_turn(*sides.values(), **COMPILED), strict=True))
    for work, ours, peer, theirs in comparisons:
        against(f"{kind}, {work}", found[ours], peer, found[theirs], gain(found[ours], found[theirs]))


def gain(ours, theirs):
    """The least and the most by which cogsim's log likelihood is above the other side's, over the people it fitted."""
    gains = {
        person: ours[0]["answer"][person] - log_likelihood
        for turn in theirs
        for person, log_likelihood in zip(turn.get("people", range(PEOPLE)), turn["answer"], strict=True)
    }
    return f"{min(gains.values()):+.1g} to {max(gains.values()):+.1g}, in {len(gains)} people"


def playing():
    found = once("window.playing")
    row("frames a second", f"{found['frames a second']:.0f}")
    row("longest stall", duration(found["longest stall"]))
    row("share of the sampler's speed", f"{found['share of speed']:.0%}")


def stepping():
    for name, seconds in once("window.stepping").items():
        row(name, duration(seconds))


def board():
    found = once("window.nine_mixtures")
    row("nine mixtures: frames a second", f"{found['frames a second']:.0f}")
    row("nine mixtures: longest stall", duration(found["longest stall"]))
    row("nine mixtures: sweeps a second", f"{found['sweeps a second']:.0f}")
    for measure, text in (("dragging", "a dragged point among 1,000"), ("sliding", "five GPs under a slider")):
        for name, seconds in once(f"window.{measure}").items():
            row(f"{text}, {name}", duration(seconds))


def figures():
    for name, found in once("window.figure_edits").items():
        row(f"six panels follow an edit to {name}: median, longest", ", ".join(map(duration, found.values())))


def with_empty_cache(measure, model):
    """The compilers that the measure leaves at work are ended, so that they do not slow the next."""
    with tempfile.TemporaryDirectory() as cache:
        found = once(measure, time(), model, XDG_CACHE_HOME=cache)
        for process in psutil.process_iter(["cmdline"]):
            if any(word.startswith(cache) for word in process.info["cmdline"] or ()):
                process.kill()
    return found


def first_steps():
    for model in REGISTRY:
        cells = []
        for measure in ("first_step.in_python", "window.starting"):
            if model in WITH_COMPILED_CODE:
                once(measure, time(), model, **COMPILED)  # fills the usual cache
            warm, cold = once(measure, time(), model)["ready"], with_empty_cache(measure, model)["ready"]
            cells += [f"{cold:.1f}", f"{warm:.1f}", f"{cold / warm:.1f}×"]
        row(f"`{model}`", *cells)


def starting():
    first = with_empty_cache("window.starting", "mixture")
    turns = [[once(f"window.{name}", time()) for name in ("importing", "starting")] for _ in range(REPEATS)]
    imported, warm = zip(*turns, strict=True)
    bare = middle(imported, "ready")
    for name, text in (("shown", "stimuli shown"), ("ready", "first step drawn")):
        ratio = f"{middle(warm, name) / bare:.1f}× ({duration(middle(warm, name))} against {duration(bare)})"
        row(f"warm start, {text}", ratio)
    for name, seconds in first.items():
        row(f"first start, {name}", duration(seconds))


PARTS = {
    part.__name__: part
    for part in (
        sweeps,
        cold,
        features,
        gp,
        composites,
        priors,
        segmentation,
        forms,
        engine,
        scaling,
        studies,
        fits,
        playing,
        stepping,
        board,
        figures,
        starting,
        first_steps,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tests.benchmarks")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all, if none is named")
    parser.add_argument("--list", action="store_true", help="only name the parts that would run")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {', '.join(unknown)}")
    for name in options.parts or PARTS:
        print(name) if options.list else PARTS[name]()
