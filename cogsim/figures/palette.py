"""The colours of figures, on the screen and in exported files.

A palette turns a tone, which is a name such as "muted" or the id of a cluster or feature, into a colour. It also has
the colour scales of heat maps.
"""

from dataclasses import dataclass, replace

import numpy as np

from cogsim.figures.marks import ColourScale, Matrix, Tone

SYMBOLS = ("circle", "square", "triangle", "diamond", "pentagon")
GROUP_COLOUR_COUNT = 9  # ids beyond this many get further colours, and other symbols
DEEPEST_REGION = 0.35  # the share of its colour that a region has at most, which is pale enough to draw on
LUMINANCE = (0.299, 0.587, 0.114)  # the weights of red, green and blue in a grey


@dataclass(frozen=True)
class Palette:
    """A colour scheme: colours for names such as "muted", colours for clusters' and features' ids, and scales."""

    named: dict[str, str]
    groups: tuple[str, ...]
    ramps: dict[str, tuple[str, ...]]  # the colours that each scale passes through, from its lower limit to its upper
    grey: bool = False
    # For ids beyond `groups`. Each was chosen to lie as far as it could from all before it, in the colour space Oklab.
    further_groups: tuple[str, ...] = ()

    @property
    def shades(self) -> tuple[str, ...]:
        """The colours for clusters and features, in order of id."""
        return *self.groups, *self.further_groups

    def colour(self, tone: Tone) -> str:
        return self.named[tone] if isinstance(tone, str) else self.shades[tone % len(self.shades)]

    def symbol(self, tone: Tone) -> str:
        """Return the marker shape for points whose `tone` is a cluster's or feature's id, or a name such as "muted".

        The shape changes each time that the ids run through the basic colours. Every name gets the first shape.
        """
        return SYMBOLS[0 if isinstance(tone, str) else tone // len(self.groups) % len(SYMBOLS)]

    def ramp(self, scale: ColourScale) -> np.ndarray:
        """Return a colour scale as an array of 256 × RGBA, from its lower limit to its upper."""
        stops = rgba(self.ramps[scale])
        positions = np.linspace(0, 1, 256)
        stop_positions = np.linspace(0, 1, len(stops))
        return (
            np.column_stack([np.interp(positions, stop_positions, channel) for channel in stops.T])
            .round()
            .astype(np.uint8)
        )

    def pixels(self, matrix: Matrix) -> np.ndarray:
        """Return a matrix as an image of rows × columns × RGBA. A NaN is transparent, in the background's colour."""
        blank = np.isnan(matrix.values)
        low, high = matrix.limits
        if matrix.scale == "ids":
            image = rgba(self.shades)[np.where(blank, 0, matrix.values).astype(int) % len(self.shades)]
        elif matrix.scale == "regions":
            sureness, ids = np.modf(np.where(blank, 0, matrix.values))
            paper, colours = rgba((self.named["paper"],)), rgba(self.shades)[ids.astype(int) % len(self.shades)]
            depth = DEEPEST_REGION * sureness[..., None]
            image = ((1 - depth) * paper + depth * colours).round().astype(np.uint8)
        else:
            share = (np.where(blank, low, matrix.values) - low) / ((high - low) or 1.0)
            levels = np.clip(share * 255, 0, 255).round().astype(np.uint8)
            if matrix.scale == "colour":
                if self.grey:
                    levels = (levels @ LUMINANCE).astype(np.uint8)[..., None].repeat(3, 2)
                image = np.pad(levels, ((0, 0), (0, 0), (0, 1)), constant_values=255)
                blank = blank.any(2)
            else:
                image = self.ramp(matrix.scale)[levels]
        image[blank] = rgba((self.named["paper"],))[0] * (1, 1, 1, 0)
        return image


def rgba(colours: tuple[str, ...]) -> np.ndarray:
    """Convert colours such as '#0072b2' to an array with a row of red, green, blue and full opacity for each."""
    return np.array([[*bytes.fromhex(colour[1:]), 255] for colour in colours], dtype=np.uint8)


def lightness(colour: str) -> float:
    """Return how light a colour such as '#0072b2' is in grey, as CIE L*, from 0 for black to 100 for white."""
    shares = rgba((colour,))[0, :3] / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return max(116 * float(np.cbrt(linear @ (0.2126, 0.7152, 0.0722))) - 16, 0.0)


def darker(colour: str) -> str:
    return f"#{(0.6 * rgba((colour,))[0, :3]).astype(np.uint8).tobytes().hex()}"


def grey_of(colour: str) -> str:
    return f"#{f'{round(rgba((colour,))[0, :3] @ LUMINANCE):02x}' * 3}"


FURTHER_ON_WHITE = (
    "#55dd00", "#1100bb", "#005500", "#bb00aa", "#6600aa", "#ff77ff", "#99cc99", "#224477", "#bb55ff",
    "#774400", "#eeaaaa", "#3344ee", "#ff3399", "#4488ff", "#ccaaff", "#447700", "#aa5566", "#ff7766",
)  # fmt: skip
FURTHER_ON_DARK = (
    "#7722dd", "#337700", "#00ff77", "#995500", "#446699", "#dd55ee", "#0066ff", "#ffee00", "#aa0099",
    "#889900", "#66ffdd", "#00cc00", "#558877", "#cc0000", "#ffbb99", "#ffbbff", "#8866ff", "#ff88ff",
)  # fmt: skip
# The groups begin with Okabe and Ito's colours, which colour-blind readers can tell apart.
LIGHT = Palette(
    named={
        "ink": "#1c2330",
        "muted": "#667080",
        "faint": "#d5d9e0",
        "accent": "#3b528b",
        "focus": "#1c2330",
        "alert": "#e0103a",
        "paper": "#ffffff",
    },
    groups=("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c22", "#882255", "#6f63bb"),
    further_groups=FURTHER_ON_WHITE,
    ramps={
        "amount": ("#f1f3f8", "#8b9cc4", "#1f2f5c"),
        "wash": ("#ffffff", "#b3c6ec"),  # pale enough to draw on
        "grey": ("#000000", "#ffffff"),
        "signed": ("#542788", "#b2abd2", "#f1f1f1", "#e0b070", "#7f3b08"),
    },
)
DARK = Palette(
    named={
        "ink": "#e6e9ef",
        "muted": "#9aa3b2",
        "faint": "#3d4452",
        "accent": "#9db4f0",
        "focus": "#ffffff",
        "alert": "#ff5c7a",
        "paper": "#1b1f27",
    },
    groups=("#3d9be0", "#e69f00", "#1fbf8f", "#dd8fba", "#8fd3f7", "#f0712c", "#c9c24a", "#c9527f", "#9a8fe0"),
    further_groups=FURTHER_ON_DARK,
    ramps={
        "amount": ("#252b36", "#5a6fa8", "#d5e0ff"),
        "wash": ("#1b1f27", "#3f5288"),
        "grey": ("#000000", "#ffffff"),
        "signed": ("#c9b8f5", "#6b55a8", "#30343d", "#a06a25", "#f7cf8a"),
    },
)
# For exported figures. The groups have the hues of LIGHT, but the first six are 10 apart in lightness (CIE L*), and
# all nine stay at least 20 apart in CIE L*a*b* under each kind of colour blindness.
PRINT = replace(
    LIGHT,
    named=LIGHT.named | {"ink": "#000000", "focus": "#000000"},
    groups=("#114f7a", "#eba204", "#008e63", "#c581a7", "#93d4ff", "#a54700", "#a9a74c", "#6c003e", "#6f63bb"),
    # The two ends of the signed scale differ in lightness too, so that strong weights keep their signs in grey.
    ramps=LIGHT.ramps
    | {"wash": ("#ffffff", "#8aa7e0"), "signed": ("#3b1a6e", "#a59cc8", "#f1f1f1", "#f0c288", "#dd7f1a")},
)
GREY = Palette(
    named={
        "ink": "#000000",
        "muted": "#777777",
        "faint": "#d9d9d9",
        "accent": "#3c3c3c",
        "focus": "#000000",
        "alert": "#000000",
        "paper": "#ffffff",
    },
    groups=("#1a1a1a", "#a6a6a6", "#595959", "#c8c8c8", "#404040", "#8c8c8c"),
    ramps={
        "amount": ("#f4f4f4", "#1a1a1a"),
        "wash": ("#ffffff", "#c0c0c0"),
        "grey": ("#000000", "#ffffff"),
        "signed": ("#000000", "#ffffff"),
    },
    grey=True,
)


def category_tone(category: int) -> int:
    """Return the index of a category's colour. Categories count from the palette's end, as clusters use its start."""
    return category // GROUP_COLOUR_COUNT * GROUP_COLOUR_COUNT + GROUP_COLOUR_COUNT - 1 - category % GROUP_COLOUR_COUNT
