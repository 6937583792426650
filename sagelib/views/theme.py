"""One look for every figure and table."""

import noto_cjk_sans_otc
import pandas as pd
import seaborn as sns
from matplotlib import font_manager

FONT = "Noto Sans CJK SC"
COLOURS = {"literal": "#7f8a96", "verb": "#d55e00", "noun": "#0072b2"}  # told apart under colour blindness too
COLOURS["metaphor"] = "#cc79a7"  # of either kind
INK, ACCENT = "#1c2430", "#009e73"


def use_theme() -> None:
    """Call this instead of `seaborn.set_theme`, which goes back to a font with no Chinese."""
    font_manager.fontManager.addfont(str(noto_cjk_sans_otc.FONT_PATH))
    sns.set_theme(
        style="whitegrid",
        palette=[INK, ACCENT, "#cc79a7", "#e69f00", "#56b4e9"],  # none is a class's colour
        font_scale=0.9,
        rc={
            "font.family": [FONT, "DejaVu Sans"],
            "text.parse_math": False,  # a $ in a sentence is a dollar sign
            "figure.figsize": (7, 3.2),
            "figure.dpi": 96,
            "figure.constrained_layout.use": True,
            "axes.titlelocation": "left",
            "axes.titlesize": 12,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "grid.color": "#e8eaed",
        },
    )
    pd.set_option(
        "display.max_colwidth",
        None,
        "display.float_format",
        lambda x: f"{round(x, 3):zg}",
        "display.html.use_mathjax",
        False,
    )
