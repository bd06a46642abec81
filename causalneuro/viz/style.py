"""One look for every figure, in colours that colour-blind readers can tell apart (Okabe and Ito)."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999"
COLOURS = [BLUE, ORANGE, GREEN, PINK, SKY, RED]
_STYLE: Any = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    # A name with dollar signs is text, not a formula.
    "text.parse_math": False,
    "svg.hashsalt": "causalneuro",
}


def as_svg(draw: Callable[..., Figure], *arguments: Any) -> str:
    with mpl.rc_context(_STYLE):
        buffer = io.StringIO()
        draw(*arguments).savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def short(name: object, most: int = 26) -> str:
    text = str(name)
    return text if len(text) <= most else f"{text[:6]}…{text[7 - most :]}"
