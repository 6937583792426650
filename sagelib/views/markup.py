"""HTML that is the same in a widget and in its static twin, and legible in the light theme and the dark."""

from collections.abc import Iterable

from IPython.display import HTML

from sagelib.syntax.svg import safe


def static(content: str) -> HTML:
    """For a cell's output. MathJax is kept out, so that $x$ in a sentence stays text."""
    return HTML(f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>')


def scrolling(content: str) -> str:
    """A wide drawing keeps its size, and scrolls."""
    return f'<div data-scrolls style="overflow-x:auto"><div style="width:max-content">{content}</div></div>'


def caption(text: str, gloss: object = None) -> str:
    english = f" <i>{safe(gloss)}</i>" if isinstance(gloss, str) else ""
    return f'<p style="margin:6px 0"><b>{safe(text)}</b>{english}</p>'


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already."""

    def line(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f'<{tag} style="padding:2px 10px;text-align:left">{c}</{tag}>' for c in cells) + "</tr>"

    body = "".join(line(cells, "td") for cells in rows)
    return f'<table style="border-collapse:collapse;margin:4px 0">{line(header, "th")}{body}</table>'


def bar(share: float, colour: str) -> str:
    """A share from 0 to 1, on a scale that is the same for every bar."""
    return f'<span style="display:inline-block;height:10px;width:{70 * share:.0f}px;background:{colour}"></span>'
