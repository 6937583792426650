"""Plots, displays and widgets for the notebooks. Nothing else in the package imports matplotlib.

The most used are offered here, and each is imported when it is first asked for.
"""

from pkgutil import resolve_name
from typing import Any

_PLACES = {
    **{name: f"views.theme:{name}" for name in ("ACCENT", "COLOURS", "FONT", "INK", "use_theme")},
    **{name: f"views.lesson:{name}" for name in ("announce", "examples", "sample_file", "show_source")},
    **{name: f"views.lesson:{name}" for name in ("show_tree", "skip_if_missing", "word_glosses")},
    **{name: f"views.plots:{name}" for name in ("plot_confusion", "plot_probabilities")},
    **{name: f"views.spans:{name}" for name in ("plot_scores", "show_spans")},
    "available": "corpora.public:available",
    "plot_architecture": "views.architecture:plot_architecture",
    "show_entities": "views.spans:show_marked",
    "show_explanation": "views.explanation:show_explanation",
    "show_matches": "views.concordance:concordance",
    "show_metaphors": "views.metaphors:show_marked",
    "show_path": "views.metaphors:show_path",
}


def __getattr__(name: str) -> Any:
    if name not in _PLACES:
        raise AttributeError(f"module 'sagelib.views' has no attribute {name!r}")
    return resolve_name(f"sagelib.{_PLACES[name]}")


def __dir__() -> list[str]:
    return sorted(_PLACES)
