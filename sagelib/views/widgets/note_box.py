"""A category and a note for one sentence, saved as they are typed."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import anywidget
import ipywidgets
import traitlets

from sagelib.errors import UserError
from sagelib.notes import Note, Notes
from sagelib.views.widgets.elements import HERE

CATEGORIES = ["label doubtful", "both kinds", "dead metaphor", "misled by a cue", "no marker", "parser's fault"]


class SavedText(anywidget.AnyWidget):
    """`save` gets the text as the typist last saw it and as it is now, and returns what it stored."""

    _esm = (HERE / "saved_text.js").read_text("utf-8")
    look = traitlets.Dict().tag(sync=True)
    state = traitlets.Dict().tag(sync=True)

    def __init__(
        self, value: str, save: Callable[[str, str], str], name: str, placeholder: str, choices: Sequence[str] = ()
    ) -> None:
        super().__init__(look={"name": name, "placeholder": placeholder, "choices": choices}, state={"value": value})
        self._save, self._seen = save, dict[str, str]()  # by view, as one widget may be shown twice
        self.on_msg(lambda _, sent, __: self.receive(**sent))

    @property
    def value(self) -> str:
        return self.state["value"]

    @value.setter
    def value(self, typed: str) -> None:
        self.receive("", 0, self.value, typed)

    def receive(self, view: str, number: int, seen: str | None, typed: str) -> None:
        """`seen` is None while the box holds only what was typed on from the last message, merged here or not."""
        answer: dict[str, Any] = {"value": self.value, "view": view, "number": number, "error": ""}
        if seen is not None:
            self._seen[view] = seen
        try:
            answer["value"] = self._save(self._seen[view], typed)
            self._seen[view] = typed
        except (UserError, OSError, UnicodeError) as error:
            answer["error"] = str(error)
        self.state = answer


class NoteBox(ipywidgets.HBox):
    """A box belongs to one sentence for good, so keystrokes that reach the kernel late cannot land on the next one."""

    def __init__(self, notes: Notes, text: str, note: Note) -> None:
        self.notes, self.text = notes, text
        self.category = SavedText(
            note.category, partial(self._save, "category"), "category", "Category: pick or type", CATEGORIES
        )
        self.note = SavedText(note.note, partial(self._save, "note"), "note", "What went wrong?")
        super().__init__([self.category, self.note])
        self.add_class("sage-note")

    def _save(self, field: str, seen: str, typed: str) -> str:
        stored = self.notes.save(self.text, Note(**{field: typed}), Note(**{field: seen}))
        return getattr(stored, field)
