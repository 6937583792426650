"""The two things that ipywidgets lacks: HTML that can be clicked, and a text box that suits Chinese typing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets

from sagelib.errors import UserError
from sagelib.syntax.svg import safe

HERE = Path(__file__).parent


class Panel(anywidget.AnyWidget):
    """`on_click` gets the words of the clicked element's data-click attribute."""

    _esm = (HERE / "panel.js").read_text("utf-8")
    _css = (HERE / "panel.css").read_text("utf-8")
    html = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_click: Callable[..., None] | None = None) -> None:
        super().__init__()
        if on_click:
            self.on_msg(lambda _, target, __: on_click(*target.split()))

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """An error in a callback would otherwise go to a log that nobody has open."""
        try:
            yield
        except (UserError, OSError) as error:
            self.html = f'<b role="alert">⚠ {safe(str(error))}</b>'


class SentenceBox(anywidget.AnyWidget):
    _esm = (HERE / "sentence_box.js").read_text("utf-8")

    def __init__(self, on_submit: Callable[[str], None]) -> None:
        super().__init__()
        self.on_msg(lambda _, text, __: on_submit(text))


def button(label: str, action: Callable[[], object]) -> ipywidgets.Button:
    widget = ipywidgets.Button(description=label, layout={"width": "auto"})
    widget.on_click(lambda _: action())
    return widget


def picker(texts: Iterable[str], items: Sequence[Any], on_pick: Callable[[Any], None]) -> ipywidgets.Dropdown:
    """A list of texts. Picking one passes on the item in its place."""
    options = [("or pick one from the corpus", -1), *((text, n) for n, text in enumerate(texts))]
    widget = ipywidgets.Dropdown(options=options)
    widget.observe(lambda change: on_pick(items[change["new"]]) if change["new"] >= 0 else None, "value")
    return widget


def row(*children: Any) -> ipywidgets.HBox:
    """Side by side, and on to a second line in a narrow window."""
    return ipywidgets.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})
