"""The list of stimulus generators and their options, which the bundled examples and the window's menu both use."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cogsim.data.domains import speech
from cogsim.data.generators import dots, objects, planted, scenes


class Option(NamedTuple):
    """One setting of a stimulus generator: its label in the dialog, the values that it can take, and its default."""

    label: str
    values: Mapping[str, Any] | range  # a mapping is from the text that is displayed to the value
    default: Any


class Generator(NamedTuple):
    """A generator of stimuli as the window offers it. `make` is called with a keyword argument for each
    of `options`.
    """

    title: str
    about: str
    make: Callable[..., objects.Made]
    options: Mapping[str, Option]


def designs(label: str, *names: str) -> Option:
    """Return an option that chooses one of `names`, the first by default."""
    return Option(label, {name: name for name in names}, names[0])


def noise(default: int) -> Option:
    return Option("Noise", range(31), default)


def dot_patterns(**options: Any) -> objects.Made:
    """Generate dot patterns, and return the training table with the test table as the further input "test"."""
    data, test = dots.dot_patterns(**options)
    return data, {"test": test}


SEED = Option("Seed", range(10**6), 1)
NOISE = "Noise is the percentage of pixels that are flipped or, in grey and colour, 20 times its standard deviation."
DISTORTIONS = {f"{bits:g} {'bits' if bits > 1 else 'bit'} a dot": bits for bits in dots.RINGS}
GENERATORS = {
    "dots": Generator(
        "Dot patterns",
        "Each category has a random prototype of nine dots, and is learnt from distortions of it. The test rows are an "
        "old pattern, the prototype, and a new distortion at each level (Peterson, Meagher, Chait & Gillie 1973).",
        dot_patterns,
        {
            "bits": Option("Distortion", DISTORTIONS, 5.0),
            "categories": Option("Categories", range(2, dots.MOST_CATEGORIES + 1), 4),
            "each": Option("Patterns of each", range(1, 501), 3),
            "seed": SEED,
        },
    ),
    "parts": Generator(
        "Wholes or parts",
        "Sixteen objects, each with three of six parts. The correlated set repeats four objects, and in the other "
        f"all differ. The test rows are four that neither has (Austerweil & Griffiths 2011). {NOISE}",
        objects.part_objects,
        {"design": designs("Set", "correlated", "independent"), "noise": noise(0), "seed": SEED},
    ),
    "objects": Generator(
        "Objects of six parts",
        "Each part is there half the time. The objects can be in colour, be felt by touch sensors too, fall in two "
        f"categories, or follow the rule 'the box and not the fork'. {NOISE}",
        objects.random_objects,
        {
            "design": designs("Design", "plain", "colour", "touch", "categories", "rule"),
            "count": Option("Objects", range(2, 2001), 40),
            "noise": noise(2),
            "seed": SEED,
        },
    ),
    "placed": Generator(
        "Shapes placed at random",
        f"Up to three shapes in each 12 × 12 image. They can also be turned, be doubled in size, or overlap. {NOISE}",
        scenes.placed_shapes,
        {
            "design": designs("Design", "shifts", "turns", "sizes", "occlusion"),
            "count": Option("Images", range(2, 2001), 60),
            "noise": noise(1),
            "seed": SEED,
        },
    ),
    "bars": Generator(
        "Two bars",
        "Eight images of two bars at a fixed gap or not, and nine to test (Austerweil & Griffiths 2010).",
        scenes.two_bars,
        {"design": designs("Set", "unitized", "separate")},
    ),
    "form": Generator(
        "Features over a graph",
        "Features that vary smoothly over a graph of this form. Each of its clusters has two objects, which share a "
        "letter. The letters follow the graph.",
        planted.over_a_graph,
        {
            "design": designs("Form", *planted.SKELETONS),
            "features": Option("Features", range(1, 10_001), 500),
            "seed": SEED,
        },
    ),
    "concepts": Generator(
        "Concepts in a plane",
        "Examples from thin rectangles, which lie along the axes or at any angle, and then one of a new concept.",
        planted.concepts,
        {
            "design": designs("Rectangles", "along the axes", "at any angle"),
            "count": Option("Concepts", range(1, 26), 6),
            "each": Option("Examples of each", range(1, 101), 5),
            "seed": SEED,
        },
    ),
    "hierarchy": Generator(
        "Categories in superclasses",
        "Objects are bags of parts. A superclass favours some topics, and its categories vary about that. Each has "
        "one last category with a single example, and the test rows are more of those.",
        planted.superclasses,
        {
            "count": Option("Superclasses", range(1, 9), 3),
            "categories": Option("Categories in each", range(1, 21), 4),
            "each": Option("Objects in each", range(1, 101), 6),
            "seed": SEED,
        },
    ),
    "matrix": Generator(
        "A structured matrix",
        "A signal of variance 1 with this structure, plus Gaussian noise (after Grosse et al. 2012).",
        planted.matrix,
        {
            "design": designs("Structure", *planted.SIGNALS),
            "size": Option("Rows and columns", range(10, 1001), 80),
            "components": Option("Components", range(1, 31), 4),
            "noise": Option("Noise variance", {f"{each:g}": each for each in (0.1, 1.0, 3.0, 10.0)}, 1.0),
            "seed": SEED,
        },
    ),
    "stream": Generator(
        "A stream of syllables",
        "Four words of three syllables in random order, never one twice running (after Saffran, Aslin & Newport 1996).",
        speech.syllable_stream,
        {
            "tokens": Option("Times each word", range(2, 201), 45),
            "pause": Option("Words a line (0: one line)", range(101), 0),
            "seed": SEED,
        },
    ),
}
