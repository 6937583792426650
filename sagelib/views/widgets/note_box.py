"""A category and a note for one sentence, saved as they are typed."""

from collections.abc import Callable

import ipywidgets

from sagelib.notes import Note, Notes
from sagelib.views.widgets.elements import Panel, row

CATEGORIES = ["label doubtful", "both kinds", "dead metaphor", "misled by a cue", "no marker", "parser's fault"]


class NoteBox(ipywidgets.VBox):
    """A box belongs to one sentence for good, so keystrokes that reach the kernel late cannot land on the next one."""

    def __init__(self, notes: Notes, text: str, on_saved: Callable[[], None]) -> None:
        self.notes, self.text, self.on_saved = notes, text, on_saved
        self.category = ipywidgets.Combobox(description="category", placeholder="pick or type", options=CATEGORIES)
        self.note = ipywidgets.Textarea(description="note", placeholder="What went wrong?", layout={"width": "460px"})
        self.status = Panel()
        super().__init__([row(self.category, self.note), self.status])
        self._fill(Note())
        with self.status.showing_errors():
            self._fill(notes.load().get(text, Note()))
        for field in (self.category, self.note):
            field.observe(lambda _: None if self._filling else self._save(), "value")

    def _save(self) -> None:
        with self.status.showing_errors():
            mine = Note(self.category.value, self.note.value)
            stored = self.notes.save(self.text, mine, self._seen)
            self._fill(stored)
            merged = "" if stored == mine else " It was changed in another window too, and both versions are kept."
            self.status.html = f"Saved.{merged}"
            self.on_saved()

    def _fill(self, note: Note) -> None:
        self._seen, self._filling = note, True
        self.category.value, self.note.value = note
        self._filling = False
