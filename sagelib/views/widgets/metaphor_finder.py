"""A text of the user's with its metaphors marked, and the tree of any one of them."""

import tempfile
from pathlib import Path
from typing import Any

import ipywidgets
import pandas as pd

from sagelib.errors import UserError
from sagelib.formats.page import STYLE
from sagelib.mapping import report
from sagelib.mapping.corpus import from_text, read
from sagelib.mapping.finder import Finder
from sagelib.mapping.metaphors import above
from sagelib.syntax.parsers import Parser
from sagelib.syntax.svg import safe
from sagelib.views.metaphors import path_drawing
from sagelib.views.widgets.elements import Panel, button, row

LONGEST = 30_000  # characters, which take about a minute on two cores
REACH = 4.0  # of the slider, to each side of the model's own threshold
HINT = "Click a marked word to see its tree."


class MetaphorFinder(ipywidgets.VBox):
    """`rows` holds the sentences as they are shown, for `report.mentions` or `report.to_html`.

    Args:
        model: a mapping model.
        start: the text to show first.
        parser: for the trees.
    """

    def __init__(self, model: Finder, start: str = "", parser: str = "auto") -> None:
        self.model, self.parser, self._found = model, parser, pd.DataFrame(columns=["text", "predicted"])
        self.box = ipywidgets.Textarea(start, placeholder="Paste a text", rows=3, layout={"width": "99%"})
        self.upload = ipywidgets.FileUpload(accept=".txt,.md,.docx", description="Pick a file")
        self.wrapped = ipywidgets.Checkbox(description="hard-wrapped lines", indent=False, layout={"width": "auto"})
        ends = {"min": model.threshold - REACH, "max": model.threshold + REACH}
        self.threshold = ipywidgets.FloatSlider(model.threshold, **ends, step=0.25, description="threshold")
        self.threshold.continuous_update = False
        self.status, self.text, self.tree = Panel(), Panel(self.select), Panel()
        self.text.layout = {"max_height": "300px", "overflow": "auto", "flex": "none"}
        find = button("Find metaphors", lambda: self.load(self.box.value))
        find.button_style = "primary"
        controls = row(find, self.upload, self.wrapped, self.threshold)
        super().__init__([self.box, controls, self.status, self.text, self.tree])
        self.threshold.observe(lambda _: self._draw(), "value")
        self.upload.observe(lambda change: self._open(*change["new"]) if change["new"] else None, "value")
        if start:
            self.load(start)

    @property
    def rows(self) -> pd.DataFrame:
        return self._found.assign(predicted=[above(found, self.threshold.value) for found in self._found["predicted"]])

    def load(self, text: str) -> None:
        with self.status.showing_errors():
            self._predict(from_text(text, self.wrapped.value))

    def select(self, number: int | str) -> None:
        """Draw the tree of a metaphor, by its position among those shown."""
        if int(number) < len(found := report.listed(self.rows)):  # a click may arrive after the text has changed
            _, text, metaphor = found[int(number)]
            with self.tree.showing_errors():
                self.tree.html = path_drawing(Parser.named(self.parser).parse([text])[0], metaphor)

    def _open(self, upload: Any) -> None:
        with self.status.showing_errors(), tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, Path(upload["name"]).name)).write_bytes(upload["content"])
            try:
                sentences = read(file, sentences=True, wrapped=self.wrapped.value and file.suffix.lower() == ".txt")
            except UserError as error:
                raise UserError(str(error).replace(str(file), file.name)) from None
            self._predict(sentences)

    def _predict(self, sentences: pd.DataFrame) -> None:
        if (length := sum(map(len, sentences["text"]))) > LONGEST:
            raise UserError(
                f"the text has {length:,} characters, and this tool shows {LONGEST:,}; "
                "for more, use `sagelib predict` with --sentences and --output FILE.html"
            )
        self.status.html = f"Reading {length:,} characters…"
        self._found = self.model.predict(sentences, self.threshold.min)
        self._draw()

    def _draw(self) -> None:
        rows = self.rows
        self.status.html = f"<b>{safe(report.counts(rows))}</b> {HINT}{report.KEY}"
        self.text.html, self.tree.html = f"<style>{STYLE}</style>{report.marked(rows, clickable=True)}", ""
