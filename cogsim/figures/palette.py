"""From meanings to colours, shared by the screen and by exported files."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cogsim.figures.marks import Matrix, Scale, Tone

SYMBOLS = ("circle", "square", "triangle", "diamond", "pentagon")
GROUPS = 9  # colours, after which ids differ in shade and shape
LUMINANCE = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Palette:
    named: dict[str, str]
    groups: tuple[str, ...]
    ramps: dict[str, tuple[str, ...]]
    grey: bool = False

    @cached_property
    def shades(self) -> tuple[str, ...]:
        """The groups' colours, then the same darker, and last lighter, as a light blue is among the first."""
        own, towards = rgba(self.groups), rgba(tuple(sorted((self.named["ink"], self.named["paper"]))))
        mixed = np.concatenate([0.55 * own + 0.45 * each for each in towards]).round().astype(np.uint8)
        return self.groups if self.grey else (*self.groups, *(f"#{each[:3].tobytes().hex()}" for each in mixed))

    def colour(self, tone: Tone) -> str:
        return self.named[tone] if isinstance(tone, str) else self.shades[tone % len(self.shades)]

    def symbol(self, tone: Tone) -> str:
        """Ids that have run out of colours differ in shape. In grey, all do."""
        return SYMBOLS[0 if isinstance(tone, str) else tone // (1 if self.grey else len(self.groups)) % len(SYMBOLS)]

    def ramp(self, scale: Scale) -> np.ndarray:
        """256 × RGBA, from the lower limit to the upper."""
        stops = rgba(self.ramps[scale])
        along, known = np.linspace(0, 1, 256), np.linspace(0, 1, len(stops))
        return np.column_stack([np.interp(along, known, channel) for channel in stops.T]).round().astype(np.uint8)

    def pixels(self, matrix: Matrix) -> np.ndarray:
        """rows × columns × RGBA. A blank is clear paper."""
        blank = np.isnan(matrix.values)
        low, high = matrix.limits
        if matrix.scale == "ids":
            image = rgba(self.shades)[np.where(blank, 0, matrix.values).astype(int) % len(self.shades)]
        else:
            share = (np.where(blank, low, matrix.values) - low) / ((high - low) or 1.0)
            levels = np.clip(share * 255, 0, 255).round().astype(np.uint8)
            if matrix.scale == "colour":
                levels = (levels @ LUMINANCE).astype(np.uint8)[..., None].repeat(3, 2) if self.grey else levels
                image, blank = np.pad(levels, ((0, 0), (0, 0), (0, 1)), constant_values=255), blank.any(2)
            else:
                image = self.ramp(matrix.scale)[levels]
        image[blank] = rgba((self.named["paper"],))[0] * (1, 1, 1, 0)
        return image


def rgba(colours: tuple[str, ...]) -> np.ndarray:
    return np.array([[*bytes.fromhex(colour[1:]), 255] for colour in colours], dtype=np.uint8)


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
    ramps={
        "amount": ("#252b36", "#5a6fa8", "#d5e0ff"),
        "wash": ("#1b1f27", "#3f5288"),
        "grey": ("#000000", "#ffffff"),
        "signed": ("#c9b8f5", "#6b55a8", "#30343d", "#a06a25", "#f7cf8a"),
    },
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
    """From the palette's end, as clusters and features have its first colours."""
    return category // GROUPS * GROUPS + GROUPS - 1 - category % GROUPS
