"""A text of the user's with its entities marked, to be corrected where they stand."""

from functools import partial
from typing import Any

import ipywidgets
import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.corpora.rows import are_corrected
from sagelib.formats.text import safe
from sagelib.ner import corpus, report
from sagelib.ner.contexts import context_of
from sagelib.ner.edits import Edit, with_entity
from sagelib.ner.entities import Entity
from sagelib.ner.formats import check_spellings
from sagelib.ner.recogniser import Recogniser
from sagelib.syntax.svg import INK
from sagelib.views.widgets.elements import SentenceBox, button, group
from sagelib.views.widgets.marked_text import MarkedText, Step

EVERYWHERE = "Every mention in this text"
HELP = (
    "To add an entity, select its characters and press its type. To change its type or remove it, click it first. "
    "If the model's labels are flat, a new entity takes the place of any that it overlaps. "
    f"<b>{EVERYWHERE}</b> then makes the same correction wherever those words stand, but not inside a longer name."
)


class EntityFinder(MarkedText):
    """`rows` holds the whole text with its corrections, for `sagelib.mentions` or `sagelib.write`.

    Args:
        model: an entity model.
        start: the text to show first, or its rows. A model's rows, with no corrections, are shown as they are.
        corrections: where corrected sentences are saved; by default, `ner.corpus.corrections()`.
    """

    hint = "Click an entity, or select characters."
    DOWNLOADS = MarkedText.DOWNLOADS | {"TEI": "-tei.xml", "brat": "-brat.ann"}

    def __init__(
        self, model: Recogniser, start: str | pd.DataFrame = "", corrections: Corrections | None = None
    ) -> None:
        self.model, self.types, self._bar = model, dict[str, ipywidgets.Button](), group("Mark as")
        self.remove = button("Remove", self._remove)
        self.everywhere = button(EVERYWHERE, self.repeat, "Make your last correction wherever its words stand")
        new_type = SentenceBox(self.mark, "or a new type, then Enter")
        new_type.layout.width = "165px"
        tools = [group("", self._bar, new_type, self.remove), self.everywhere.add_class("sage-right")]
        super().__init__(corrections or corpus.corrections(), "Find entities", tools, HELP)
        self._start_with(start)

    def mark(self, kind: str) -> None:
        """Give the selection, or else the entity that was clicked, this type."""
        if (ends := self._ends()) and (kind := kind.strip()):
            with self.status.showing_errors():
                check_spellings([*self.types, kind], {})
                new = Entity.at(self.sentence, *ends, kind)
                self.correct(with_entity(self.finds, new, self.model.settings.flat), new, Edit.marking(new, self.finds))

    def repeat(self) -> None:
        """Make the last correction at every other mention in this text. One Undo takes it back at all of them."""
        if changed := self._repeated()[0]:
            with self._saving(self.chosen):
                (first, middle, _), (before, after, _) = self._undo[-1], self._save(changed)
                self._undo[-1] = Step({**before, **first}, {**middle, **after})

    def _remove(self) -> None:
        if old := self._entity():
            self.correct([e for e in self.finds if e != old], None, Edit(old.entity, old.type, removes=True))

    def _repeated(self) -> tuple[dict[str, list[Entity]], int]:
        """Return the sentences that the last correction would change if it were repeated, and how many mentions."""
        changed, total = {}, 0
        if edit := self._undo and self._undo[-1].edit:
            for text, entities in zip(self._shown["text"], self._shown["predicted"], strict=True):
                repeated, count = edit.repeated(text, entities, self.model.settings.flat)
                if count:
                    changed[text], total = repeated, total + count
        return changed, total

    def _ends(self) -> tuple[int, int] | None:
        return self.selection or (self.chosen and self.chosen[:2])

    def _entity(self) -> Entity | None:
        """The one that was clicked, or that the selection covers exactly."""
        return next((e for e in self.finds if e[:2] == self.selection), None) if self.selection else self.chosen

    def _predict(self, sentences: pd.DataFrame) -> pd.DataFrame:
        given = sentences.get("predicted", [None])  # a file's own column of this name holds no `Entity`
        is_ready = all(isinstance(finds, list) and all(isinstance(e, Entity) for e in finds) for finds in given)
        return sentences if is_ready and not any(are_corrected(sentences)) else self.model.predict(sentences)

    def _counts(self, rows: pd.DataFrame) -> str:
        return f"Entities: {sum(map(len, rows['predicted'])):,}, in {len(rows):,} sentences."

    def _marked(self, rows: pd.DataFrame) -> str:
        return report.marked(rows, clickable=True)

    def _mention_options(self) -> dict[str, Any]:
        return {}

    def _show_own_tools(self) -> str:
        ends, entity = self._ends(), self._entity()
        used = {e.type for entities in (*self._right.values(), *self._found["predicted"]) for e in entities}
        for kind in (kind for kind in [*self.model.types, *sorted(used)] if kind not in self.types):
            self.types[kind] = each = button(kind, partial(self.mark, kind), report.MEANINGS.get(kind, ""))
            each.style.button_color, each.style.text_color = report.colour(kind), INK
            self._bar.children += (each,)
        for each in self.types.values():
            each.disabled = not ends
        self.remove.disabled, others = not entity, self._repeated()[1]
        self.everywhere.disabled, self.everywhere.button_style = not others, "primary" if others else ""
        count = f": {others:,} more of {self._undo[-1].edit.words}" if others else ""
        self.everywhere.description = EVERYWHERE + count
        return safe(context_of(self.sentence, *ends, 5) + (f" is {entity.type}" if entity else "")) if ends else ""
