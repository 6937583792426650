"""From a confusion matrix to a sentence, its explanation, and a note on it."""

import ipywidgets
import pandas as pd

from sagelib.corpora import labelled
from sagelib.metaphor import LABELS, PROBABILITIES
from sagelib.metaphor.corpus import with_trees
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.slices import beside_the_rest, compare, in_slice
from sagelib.notes import Notes
from sagelib.syntax.edits import EditedTrees
from sagelib.syntax.patterns import PATTERNS
from sagelib.syntax.svg import INK, safe
from sagelib.syntax.tree import Tree
from sagelib.views import markup
from sagelib.views.widgets.elements import Panel, button, row
from sagelib.views.widgets.model_explorer import ModelExplorer
from sagelib.views.widgets.note_box import NoteBox

PAGE = 8
ANY = "any"


class ErrorBrowser(ipywidgets.VBox):
    """`rows` are `model`'s predictions, and `before` are another run's on the same sentences.

    `.rows` follows every edit to a tree, and `.listed` holds the rows that the filters and the chosen cell leave.
    """

    def __init__(
        self,
        model: Detector,
        rows: pd.DataFrame,
        before: pd.DataFrame | None = None,
        notes: Notes | None = None,
        edits: EditedTrees | None = None,
    ) -> None:
        self.notes, self.before, edits = notes or Notes(), before, edits or EditedTrees()
        self.rows = with_trees(labelled(rows), model.settings.parser).reset_index(drop=True)
        self.cell: tuple[str, ...] = ()  # a label and an answer; with none, every error is listed
        self.page = 0
        self.explorer = ModelExplorer(model, self.rows["tree"][0], self.rows, edits)
        for stale, tree in zip(list(self.rows["tree"]), edits.apply(self.rows)["tree"], strict=True):
            if tree != stale:
                self._update_rows(tree)
        if before is not None:
            compare(self.rows, before)  # refuses now, in the cell, what cannot be compared

        longest, on_release = int(self.rows["text"].str.len().max()), {"continuous_update": False}
        self.confidence = ipywidgets.FloatRangeSlider(
            value=(0, 1), max=1, step=0.01, description="confidence", **on_release
        )
        self.length = ipywidgets.IntRangeSlider(value=(0, longest), max=longest, description="length", **on_release)
        self.text = ipywidgets.Text(description="holds", placeholder="some characters")
        self.pattern = ipywidgets.Dropdown(options=[ANY, *PATTERNS], description="pattern")
        self.change = ipywidgets.Dropdown(options=[ANY, "fixed", "broke", "both wrong"], description="this run")
        filters = [self.confidence, self.length, self.text, self.pattern, *([] if before is None else [self.change])]
        self.matrix, self.rates, self.listing = Panel(self.choose_cell), Panel(), Panel(self.choose_sentence)
        self.earlier, self.later = button("Previous", lambda: self._turn(-1)), button("Next", lambda: self._turn(1))
        self.note_box = NoteBox(self.notes, "", self._list)
        self.detail = ipywidgets.VBox()  # filled when a sentence is chosen
        super().__init__(
            [row(*filters), row(self.matrix, self.rates), self.listing, row(self.earlier, self.later), self.detail]
        )

        for control in filters:
            control.observe(lambda _: self._turn(-self.page), "value")
        self.explorer.on_change.append(self._follow)
        self._draw()

    def choose_cell(self, *cell: str) -> None:
        self.cell = () if cell == self.cell else cell
        self._turn(-self.page)

    def choose_sentence(self, index: str) -> None:
        self.explorer.load(self.rows["tree"][int(index)])
        self.detail.children = self.detail.children or (self.explorer,)  # its message, if it refused the sentence

    def _follow(self, tree: Tree) -> None:
        if tree.text != self.note_box.text:
            self.note_box = NoteBox(self.notes, tree.text, self._list)
            self.detail.children = (self.note_box, self.explorer)
        if any(other != tree for other in self.rows["tree"][self.rows["text"] == tree.text]):
            self._update_rows(tree)
        self._draw()

    def _update_rows(self, tree: Tree) -> None:
        p = self.explorer.explainer(tree).probabilities(tree)
        same = self.rows["text"] == tree.text
        self.rows.loc[same, PROBABILITIES] = list(p.values())
        self.rows.loc[same, "predicted"] = max(LABELS, key=p.__getitem__)
        self.rows["tree"] = [tree if other.text == tree.text else other for other in self.rows["tree"]]

    def _turn(self, pages: int) -> None:
        self.page += pages
        self._draw()

    def _draw(self) -> None:
        with self.listing.showing_errors():
            rows = self.rows if self.before is None else compare(self.rows, self.before)
            pattern = None if self.pattern.value == ANY else self.pattern.value
            chosen = in_slice(rows, self.confidence.value, self.length.value, self.text.value, pattern)
            self.rates.html = _rates(beside_the_rest(rows, chosen), rows[chosen])
            rows = rows[chosen]
            if self.change.value != ANY:
                rows = rows[rows["change"] == self.change.value]
            self.matrix.html = _matrix(rows, self.cell)
            if self.cell:
                rows = rows[(rows["label"] == self.cell[0]) & (rows["predicted"] == self.cell[1])]
            elif self.change.value == ANY:
                rows = rows[rows["label"] != rows["predicted"]]
            rows = rows.assign(confidence=rows[PROBABILITIES].max(axis=1))
            self.listed = rows.sort_values("confidence", ascending=False, kind="stable")
            last = max(0, len(rows) - 1) // PAGE
            self.page = min(max(self.page, 0), last)
            self.earlier.disabled, self.later.disabled = self.page == 0, self.page == last
            self._list()

    def _list(self) -> None:
        self.listing.html = self._listing()

    def _listing(self) -> str:
        start, notes, lines = self.page * PAGE, self.notes.load(), []
        columns = ["label", "predicted", *([] if self.before is None else ["before"])]
        for index, item in self.listed[start : start + PAGE].iterrows():
            text = item["text"]
            signs = ("▶ " if text == self.note_box.text else "", " ✎ edited" if item["tree"].edited else "")
            note = safe(notes[text].category or "noted") if text in notes else ""
            sentence = f'{signs[0]}<span data-click="{index}">{safe(text)}</span>{signs[1]}'
            lines.append([sentence, *map(safe, item[columns]), f"{item['confidence']:.0%}", note])
        what = (
            "labelled {} and answered {}".format(*self.cell)
            if self.cell
            else "wrong"
            if self.change.value == ANY
            else self.change.value
        )
        if not lines:
            return f"<p>No sentences here ({safe(what)}).</p>"
        heading = (
            f"<p>{start + 1} to {start + len(lines)} of {len(self.listed)} ({safe(what)}), surest first. Click one.</p>"
        )
        return heading + markup.table(["sentence", *columns, "confidence", "note"], lines)


def _matrix(rows: pd.DataFrame, chosen: tuple[str, ...]) -> str:
    counts, lines = rows.value_counts(["label", "predicted"]), []
    for label in LABELS:
        cells = []
        for answer in LABELS:
            fill, border = (
                "#e4dff0" if label == answer else "#fbe3d0",
                "#e69f00" if (label, answer) == chosen else "transparent",
            )
            style = f"width:44px;padding:3px;text-align:center;color:{INK};background:{fill};border:3px solid {border}"
            count = counts.get((label, answer), 0)
            sign = "▶ " if (label, answer) == chosen else ""
            cells.append(f'<div data-click="{label} {answer}" style="{style}">{sign}{count}</div>')
        lines.append([f"<b>{label}</b>", *cells])
    return markup.table(["label ↓ answer →", *LABELS], lines)


def _rates(table: pd.DataFrame, inside: pd.DataFrame) -> str:
    lines = [
        [str(name), f"{size:,}", f"{errors:,}", f"{rate:.1%} ({low:.1%} to {high:.1%})" if size else "–"]
        for name, size, errors, rate, low, high in table.itertuples()
    ]
    html = markup.table(["", "sentences", "errors", "error rate (95% interval)"], lines)
    if "change" in inside:
        fixed, broke = (sum(inside["change"] == change) for change in ("fixed", "broke"))
        html += f'<p style="margin:0 10px">In the slice, this run fixed {fixed} and broke {broke}.</p>'
    return html
