"""A text of the user's with its metaphors marked, and the tree of any one of them."""

from functools import partial
from typing import Any

import ipywidgets
import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.formats.text import safe
from sagelib.mapping import corpus, report
from sagelib.mapping.finder import Finder
from sagelib.mapping.metaphors import CATEGORIES, KINDS, Metaphor, Span, above, in_order
from sagelib.syntax.parsers import Parser
from sagelib.views.metaphors import path_drawing
from sagelib.views.widgets.elements import Choice, button, group
from sagelib.views.widgets.marked_text import MarkedText

REACH = 4.0  # of the slider, to each side of the model's own threshold
HELP = (
    "A lower threshold finds more metaphors, and makes more mistakes. Click a marked word to see its tree below, to "
    "change its kind, construction or domain, or to reject it. To add a metaphor, select its source and press "
    "<b>Source</b>; then select its target and press <b>Target</b>. To move the edge of a source, click it, select the "
    "right characters, and press <b>Source</b>."
)


class MetaphorFinder(MarkedText):
    """`rows` holds the whole text with its corrections, for `sagelib.mentions` or `sagelib.write`.

    Args:
        model: a mapping model.
        start: the text to show first, or its rows, as `sagelib.read` gives them.
        parser: for the trees.
        corrections: where corrected sentences are saved; by default, `mapping.corpus.corrections()`.
    """

    hint = "Click a marked word, or select characters."

    def __init__(
        self,
        model: Finder,
        start: str | pd.DataFrame = "",
        parser: str = "auto",
        corrections: Corrections | None = None,
    ) -> None:
        self.model, self.parser = model, parser
        ends = {"min": model.threshold - REACH, "max": model.threshold + REACH}
        self.threshold = ipywidgets.FloatSlider(
            model.threshold, **ends, step=0.25, continuous_update=False, layout={"width": "150px"}
        )
        self.source, self.target = button("Source", self.mark_source), button("Target", self.mark_target)
        self.kind = Choice(lambda kind: self._change(kind=kind), "How the source is shown", 150)
        self.categories = {name: Choice(partial(self._put_in, name), f"Its {name}", 150) for name in CATEGORIES}
        self.no_target = button("Remove target", lambda: self._change(target=None))
        self.reject = button("Reject", lambda: self.correct(self._others()), "This is no metaphor")
        tools = [group("Mark the selection as", self.source, self.target)]
        tools.append(group("This metaphor", self.kind, *self.categories.values(), self.no_target, self.reject))
        super().__init__(corrections or corpus.corrections(), "Find metaphors", tools, HELP)
        self.tree = self.below.add_class("sage-fit")
        self.heading.children += (group("Threshold", self.threshold).add_class("sage-right"),)
        self.threshold.observe(lambda _: self._draw(), "value")
        self._start_with(start)

    def mark_source(self) -> None:
        if self.selection:
            source = Span.at(self.sentence, *self.selection)
            if self.chosen and self.chosen.source.overlaps(source):
                self._change(source=source)
            else:
                new = Metaphor(source, None, "source", **self.model.categories(self.sentence, source))
                self.correct([*self.finds, new], new)

    def mark_target(self) -> None:
        if self.selection:
            self._change(target=Span.at(self.sentence, *self.selection))

    def correct(self, finds: list[Metaphor] | None, chosen: Metaphor | None = None, edit: None = None) -> None:
        """Save the user's metaphors for this sentence, without scores."""
        super().correct(finds and in_order(metaphor._replace(score=None) for metaphor in finds), chosen)

    def _change(self, **fields: Span | str | None) -> None:
        if self.chosen:
            changed = self.chosen._replace(**fields, score=None)
            self.correct([*self._others(), changed], changed)

    def _put_in(self, category: str, value: str) -> None:
        self._change(**{category: value})

    def _others(self) -> list[Metaphor]:
        return [metaphor for metaphor in self.finds if metaphor != self.chosen]

    def _predict(self, sentences: pd.DataFrame) -> pd.DataFrame:
        return self.model.predict(sentences, self.threshold.min)

    def _by_the_model(self) -> pd.DataFrame:
        kept = [above(finds, self.threshold.value) for finds in self._found["predicted"]]
        rows = self._found.assign(predicted=pd.Series(kept, self._found.index, dtype=object))
        rows.attrs["threshold"] = self.threshold.value
        return rows

    def _counts(self, rows: pd.DataFrame) -> str:
        return report.totals(rows)

    def _marked(self, rows: pd.DataFrame) -> str:
        return report.KEY + report.marked(rows, clickable=True)

    def _mention_options(self) -> dict[str, Any]:
        return {"parser": self.parser}

    def _show_own_tools(self) -> str:
        chosen, selected = self.chosen, self.selection and Span.at(self.sentence, *self.selection)
        self.source.disabled = not selected
        self.target.disabled = not (selected and chosen) or selected.overlaps(chosen.source)
        self.no_target.disabled, self.reject.disabled = not (chosen and chosen.target), not chosen
        self.kind.show({kind: f"{kind} {name}" for kind, name in KINDS.items() if chosen}, chosen and chosen.kind)
        for name, known in CATEGORIES.items():
            value = getattr(chosen, name, None)
            own = {value: value} if value else {}  # which may be a name of the user's
            options = own | {ours: f"{ours} {chinese}" for ours, chinese in known.items()}
            self.categories[name].show(options if chosen else {}, value, "" if value else name)
        self._show_tree()
        said = (
            f"<b>{safe(chosen.target.text if chosen.target else '?')} ← {safe(chosen.source.text)}</b>. "
            if chosen
            else ""
        )
        if selected:
            return f"{said}Selected: <b>{safe(selected.text)}</b>"
        return said + "Select its target, if it has one." * bool(chosen and not chosen.target)

    def _show_tree(self) -> None:
        if self.chosen is None:
            self.below.html = ""
        elif not self.selection:
            with self.below.showing_errors():
                self.below.html = path_drawing(Parser.named(self.parser).parse([self.sentence])[0], self.chosen)
