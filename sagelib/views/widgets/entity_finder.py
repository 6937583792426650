"""A text of the user's with its entities marked, to be corrected where they stand."""

from functools import partial

import ipywidgets
import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.formats.text import safe
from sagelib.ner import corpus, report
from sagelib.ner.contexts import context_of
from sagelib.ner.entities import Entity
from sagelib.ner.formats import check_spellings
from sagelib.ner.recogniser import Recogniser
from sagelib.syntax.svg import INK
from sagelib.views.widgets.elements import SentenceBox, button, group
from sagelib.views.widgets.marked_text import MarkedText

HELP = (
    "To add an entity, select its characters and press its type. To change its type or remove it, click it first. "
    "If the model's labels are flat, a new entity takes the place of any that it overlaps."
)


class EntityFinder(MarkedText):
    """`rows` holds the sentences as they are shown, for `report.mentions` or `report.write_annotated`.

    Args:
        model: an entity model.
        start: the text to show first, or a table of sentences. One that has `predicted` is shown as it is.
        corrections: where corrected sentences are saved; by default, `ner.corpus.corrections()`.
    """

    hint = "Click an entity, or select characters."

    def __init__(
        self, model: Recogniser, start: str | pd.DataFrame = "", corrections: Corrections | None = None
    ) -> None:
        self.model, self.types, self._bar = model, dict[str, ipywidgets.Button](), group("Mark as")
        self.remove = button("Remove", lambda: self.correct([e for e in self.finds if e != self._entity()]))
        new_type = SentenceBox(self.mark, "or a new type, then Enter")
        new_type.layout.width = "175px"
        tools = [self._bar, new_type, self.remove]
        super().__init__(corrections or corpus.corrections(), "Find entities", tools, HELP)
        if isinstance(start, pd.DataFrame):
            self._read(start)
        elif start:
            self.box.value = start
            self.load(start)

    def mark(self, kind: str) -> None:
        """Give the selection, or else the entity that was clicked, this type."""
        if (ends := self._ends()) and (kind := kind.strip()):
            with self.status.showing_errors():
                check_spellings([*self.types, kind], {})
                new, old = Entity.at(self.sentence, *ends, kind), self._entity()
                apart = (e for e in self.finds if e.end_idx < new.start_idx or new.end_idx < e.start_idx)
                kept = apart if self.model.settings.flat else (e for e in self.finds if e != old)
                self.correct(sorted({*kept, new}), new)

    def _ends(self) -> tuple[int, int] | None:
        return self.selection or (self.chosen and self.chosen[:2])

    def _entity(self) -> Entity | None:
        """The one that was clicked, or that the selection covers exactly."""
        return next((e for e in self.finds if e[:2] == self.selection), None) if self.selection else self.chosen

    def _predict(self, sentences: pd.DataFrame) -> pd.DataFrame:
        """The scores are left out, as they would not follow a correction."""
        found = sentences if "predicted" in sentences else self.model.predict(sentences)
        return found.drop(columns="scores", errors="ignore").assign(predicted=found["predicted"].map(sorted))

    def _marked(self, rows: pd.DataFrame) -> tuple[str, str]:
        return f"Entities: {rows['predicted'].map(len).sum():,}, in {len(rows):,} sentences.", report.marked(
            rows, clickable=True
        )

    def _show_own_tools(self) -> str:
        ends, entity = self._ends(), self._entity()
        used = {e.type for entities in (*self._right.values(), *self._found["predicted"]) for e in entities}
        for kind in (kind for kind in [*self.model.types, *sorted(used)] if kind not in self.types):
            self.types[kind] = each = button(kind, partial(self.mark, kind), report.MEANINGS.get(kind, ""))
            each.style.button_color, each.style.text_color = report.colour(kind), INK
            self._bar.children += (each,)
        for each in self.types.values():
            each.disabled = not ends
        self.remove.disabled = not entity
        return safe(context_of(self.sentence, *ends, 5) + (f" is {entity.type}" if entity else "")) if ends else ""
