"""One look for every figure, with colours that colour-blind readers can tell apart."""

import logging
import math
from pathlib import Path
from string import ascii_lowercase

import matplotlib.pyplot as plt
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from noto_cjk_sans_otc import FONT_PATH

WIDTH = 7.2  # inches: a journal's two columns

# The Okabe-Ito palette.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW, BLACK = "#56B4E9", "#CC79A7", "#F0E442", "#222222"
GREY, PALE = "#8A8A8A", "#E6E6E6"
PALETTE = [BLUE, ORANGE, GREEN, RED, SKY, PURPLE, BLACK, YELLOW]
SEQUENTIAL, DIVERGING, HEAT = "viridis", "RdBu_r", "YlOrRd"


def use_style() -> None:
    """Apply the style, with a second font for Chinese, Japanese and Korean names."""
    plt.style.use(Path(__file__).with_name("book.mplstyle"))
    font_manager.fontManager.addfont(str(FONT_PATH))
    plt.rc("font", family=["DejaVu Sans", "Noto Sans CJK SC"])
    # That font has one weight, which matplotlib would remark on for every bold label.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    plt.rc("axes", prop_cycle=plt.cycler(color=PALETTE))


def panels(
    count: int, columns: int, height: float, **options: bool | str
) -> tuple[Figure, list[Axes]]:
    """A page-wide grid of `count` panels, each row `height` inches tall."""
    columns = max(1, min(columns, count))
    rows = max(1, math.ceil(count / columns))
    figure = plt.figure(figsize=(WIDTH, rows * height + 0.5))
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)  # type: ignore[call-overload]
    for spare in axes[count:]:
        spare.remove()
    for axis in axes[max(0, count - columns) : count]:
        axis.tick_params(labelbottom=True)  # shared axes hide these above a removed panel
    return figure, axes[:count]


def lettered(position: int, title: str = "") -> str:
    """A panel's title, led by (a), (b) and so on."""
    lead, letter = divmod(position, 26)
    return f"({ascii_lowercase[lead - 1] if lead else ''}{ascii_lowercase[letter]}) {title}".strip()
