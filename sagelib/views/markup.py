"""HTML that is the same in a widget and in its static twin, and legible in the light theme and the dark."""

from collections.abc import Iterable

from IPython.display import HTML

from sagelib.formats.text import safe
from sagelib.syntax.svg import Mark

WIDTH = 850  # pixels, of a cell's output in JupyterLab on a screen 1280 wide


def static(content: str) -> HTML:
    """For a cell's output. MathJax is kept out, so that $x$ in a sentence stays text."""
    return HTML(f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>')


def scrolling(content: str, show: int | None = None) -> str:
    """A wide drawing keeps its size, and scrolls. A widget scrolls it to the word `show`."""
    target = "" if show is None else f"word {show}"
    return f'<div data-scrolls="{target}" style="overflow:auto"><div style="width:max-content">{content}</div></div>'


def legend(entries: Iterable[Mark]) -> str:
    def entry(colour: str, meaning: str) -> str:
        swatch = f"display:inline-block;width:13px;height:11px;margin-right:4px;border-radius:3px;background:{colour}"
        sample = f'<span style="{swatch}"></span>' if colour else ""
        return f'<span style="margin-right:12px">{sample}{safe(meaning)}</span>'

    return f'<div class="sage-legend">{" ".join(entry(*mark) for mark in entries)}</div>'


def caption(text: str, gloss: object = None) -> str:
    english = f" <i>{safe(gloss)}</i>" if isinstance(gloss, str) else ""
    return f'<p class="sage-caption" style="margin:6px 0"><b>{safe(text)}</b>{english}</p>'


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already."""

    def line(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f'<{tag} style="padding:2px 10px;text-align:left">{c}</{tag}>' for c in cells) + "</tr>"

    body = "".join(line(cells, "td") for cells in rows)
    return f'<table style="border-collapse:collapse;margin:4px 0">{line(header, "th")}{body}</table>'


def bar(share: float, colour: str) -> str:
    """A share from 0 to 1, on a scale that is the same for every bar."""
    return f'<span style="display:inline-block;height:10px;width:{70 * share:.0f}px;background:{colour}"></span>'
