"""The list of stimulus generators and their options, which the bundled examples and the window's menu both use."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cogsim.data.domains import speech
from cogsim.data.generators import dots, moving_parts, objects, planted


class GeneratorOption(NamedTuple):
    """One setting of a stimulus generator: its label in the dialog, the values that it can take, and its default."""

    label: str
    values: Mapping[str, Any] | range  # a mapping is from the text that is displayed to the value
    default: Any


class StimulusGenerator(NamedTuple):
    """A generator of stimuli as the window offers it. `make` is called with a keyword argument for each
    of `options`.
    """

    title: str
    about: str
    make: Callable[..., objects.GeneratedStimuli]
    options: Mapping[str, GeneratorOption]


def choice_option(label: str, *names: str) -> GeneratorOption:
    """Return an option that chooses one of `names`, the first by default."""
    return GeneratorOption(label, {name: name for name in names}, names[0])


def noise_option(default: int) -> GeneratorOption:
    return GeneratorOption("Noise", range(31), default)


def dot_patterns(**options: Any) -> objects.GeneratedStimuli:
    """Generate distortions of prototype dot patterns, and return the training table and {"test": the test table}."""
    data, test = dots.dot_patterns(**options)
    return data, {"test": test}


SEED_OPTION = GeneratorOption("Seed", range(10**6), 1)
NOISE_HELP = (
    "Noise is the percentage of pixels that are flipped or, in grey and colour, 20 times its standard deviation."
)
DISTORTIONS = {f"{bits:g} {'bits' if bits > 1 else 'bit'} a dot": bits for bits in dots.RING_PROBABILITIES}
GENERATORS = {
    "dots": StimulusGenerator(
        "Dot patterns",
        "Each category has a random prototype of nine dots, and is learnt from distortions of it. The test rows are an "
        "old pattern, the prototype, and a new distortion at each level (Peterson, Meagher, Chait & Gillie 1973).",
        dot_patterns,
        {
            "bits": GeneratorOption("Distortion", DISTORTIONS, 5.0),
            "categories": GeneratorOption("Categories", range(2, dots.MAX_CATEGORIES + 1), 4),
            "each": GeneratorOption("Patterns of each", range(1, 501), 3),
            "seed": SEED_OPTION,
        },
    ),
    "parts": StimulusGenerator(
        "Wholes or parts",
        "Sixteen objects, each with three of six parts. The correlated set repeats four objects, and in the other "
        f"all differ. The test rows are four that neither has (Austerweil & Griffiths 2011). {NOISE_HELP}",
        objects.part_objects,
        {"design": choice_option("Set", "correlated", "independent"), "noise": noise_option(0), "seed": SEED_OPTION},
    ),
    "objects": StimulusGenerator(
        "Objects of six parts",
        "Each part is there half the time. The objects can be in colour, be felt by touch sensors too, fall in two "
        f"categories, or follow the rule 'the box and not the fork'. {NOISE_HELP}",
        objects.random_objects,
        {
            "design": choice_option("Design", "plain", "colour", "touch", "categories", "rule"),
            "count": GeneratorOption("Objects", range(2, 2001), 40),
            "noise": noise_option(2),
            "seed": SEED_OPTION,
        },
    ),
    "placed": StimulusGenerator(
        "Shapes placed at random",
        f"Up to three shapes in each 12 × 12 image. They can also be turned, be doubled in size, or "
        f"overlap. {NOISE_HELP}",
        moving_parts.placed_shapes,
        {
            "design": choice_option("Design", "shifts", "turns", "sizes", "occlusion"),
            "count": GeneratorOption("Images", range(2, 2001), 60),
            "noise": noise_option(1),
            "seed": SEED_OPTION,
        },
    ),
    "bars": StimulusGenerator(
        "Two bars",
        "Eight images of two bars at a fixed gap or not, and nine to test (Austerweil & Griffiths 2010).",
        moving_parts.two_bars,
        {"design": choice_option("Set", "unitized", "separate")},
    ),
    "form": StimulusGenerator(
        "Features over a graph",
        "Features that vary smoothly over a graph of this form. Each of its clusters has two objects, which share a "
        "letter. The letters follow the graph.",
        planted.features_over_graph,
        {
            "design": choice_option("Form", *planted.FORM_GRAPHS),
            "features": GeneratorOption("Features", range(1, 10_001), 500),
            "seed": SEED_OPTION,
        },
    ),
    "concepts": StimulusGenerator(
        "Concepts in a plane",
        "Examples from thin rectangles, which lie along the axes or at any angle, and then one of a new concept.",
        planted.rectangle_concepts,
        {
            "design": choice_option("Rectangles", "along the axes", "at any angle"),
            "count": GeneratorOption("Concepts", range(1, 26), 6),
            "each": GeneratorOption("Examples of each", range(1, 101), 5),
            "seed": SEED_OPTION,
        },
    ),
    "hierarchy": StimulusGenerator(
        "Categories in superclasses",
        "Objects are bags of parts. A superclass favours some topics, and its categories vary about that. Each has "
        "one last category with a single example, and the test rows are more of those.",
        planted.superclasses,
        {
            "count": GeneratorOption("Superclasses", range(1, 9), 3),
            "categories": GeneratorOption("Categories in each", range(1, 21), 4),
            "each": GeneratorOption("Objects in each", range(1, 101), 6),
            "seed": SEED_OPTION,
        },
    ),
    "matrix": StimulusGenerator(
        "A structured matrix",
        "A signal of variance 1 with this structure, plus Gaussian noise (after Grosse et al. 2012).",
        planted.structured_matrix,
        {
            "design": choice_option("Structure", *planted.SIGNALS),
            "size": GeneratorOption("Rows and columns", range(10, 1001), 80),
            "components": GeneratorOption("Components", range(1, 31), 4),
            "noise": GeneratorOption("Noise variance", {f"{each:g}": each for each in (0.1, 1.0, 3.0, 10.0)}, 1.0),
            "seed": SEED_OPTION,
        },
    ),
    "stream": StimulusGenerator(
        "A stream of syllables",
        "Four words of three syllables in random order, never one twice running (after Saffran, Aslin & Newport 1996).",
        speech.syllable_stream,
        {
            "tokens": GeneratorOption("Times each word", range(2, 201), 45),
            "pause": GeneratorOption("Words a line (0: one line)", range(101), 0),
            "seed": SEED_OPTION,
        },
    ),
}
