"""A text of the user's with a model's finds marked in it, which the user corrects by selecting characters."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ipywidgets
import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.errors import UserError
from sagelib.formats.page import STYLE
from sagelib.views.widgets.elements import About, Panel, Tool, alert, button, group, row, saved

LONGEST = 30_000  # characters, which take about a minute on two cores
SAVING = (
    "A sentence that you change is saved at once with all of its marks, and gets a ✎. So check the rest of it too: "
    "training takes anything unmarked for a negative example. <b>Accept sentence</b> saves one that is right as it "
    "stands, and <b>Reset sentence</b> brings back the model's marks."
)


class MarkedText(Tool):
    """What `MetaphorFinder` and `EntityFinder` share. A *find* is one entity, or one metaphor."""

    hint: str

    def __init__(self, corrections: Corrections, verb: str, tools: Sequence[Any], help_text: str) -> None:
        """`verb` names the button that runs the model, and `tools` are the controls for a selection or a find."""
        self.corrections, self._found = corrections, pd.DataFrame(columns=["text", "predicted"])
        self.at: int | None = None  # the row that is being worked on
        self.selection: tuple[int, int] | None = None  # its first and last selected characters
        self.chosen: Any = None  # the find that was last clicked or made
        self._right: dict[str, Any] = {}  # the corrections, as they were last seen in the file
        self._undo: list[tuple[str, Any, Any]] = []  # a text, and its correction before and after

        self.box = ipywidgets.Textarea(placeholder="Paste a text", rows=1, layout={"flex": "1", "min_width": "160px"})
        self.upload = ipywidgets.FileUpload(
            accept=".txt,.md,.docx", description="Pick a file", layout={"width": "auto"}
        )
        self.wrapped = ipywidgets.Checkbox(description="hard-wrapped lines", indent=False, layout={"width": "auto"})
        find = button(verb, lambda: self.load(self.box.value))
        find.button_style = "primary"
        self.buttons = {
            "Accept sentence": button("Accept sentence", lambda: self.correct(self.finds), "Its marks are all right"),
            "Reset sentence": button("Reset sentence", lambda: self.correct(None), "Go back to the model's marks"),
            "Undo": button("Undo", self.undo),
        }
        self.summary, self.status, self.below = Panel().add_class("sage-wide"), Panel().add_class("sage-wide"), Panel()
        self.text, self.heading = Panel(self.select, self.select_characters).add_class("sage-reader"), row(self.summary)
        sources = row(self.box, group("", find, self.upload, self.wrapped))
        actions = row(self.status, group("", *self.buttons.values()).add_class("sage-right"))
        bar = row(*tools).add_class("sage-bar")
        super().__init__(sources, self.heading, self.text, bar, actions, self.below, About(help_text, SAVING))
        self.upload.observe(lambda change: self._open(*_uploads(change["new"])) if change["new"] else None, "value")
        self._show_tools()

    @property
    def rows(self) -> pd.DataFrame:
        """The sentences as they are shown, with the corrections in `predicted`."""
        shown = list(map(self._shown, self._found["text"], self._found["predicted"]))
        return self._found.assign(predicted=pd.Series(shown, self._found.index, dtype=object))

    @property
    def sentence(self) -> str:
        return "" if self.at is None else self._found["text"][self.at]

    @property
    def finds(self) -> list[Any]:
        return [] if self.at is None else self._shown(self.sentence, self._found["predicted"][self.at])

    def load(self, text: str) -> None:
        with self.status.showing_errors():
            self._read(self.corrections.reader.read_text(text, self.wrapped.value))

    def select(self, number: int | str) -> None:
        """Choose a find, by its position among those shown."""
        listed = [(at, find) for at, finds in enumerate(self.rows["predicted"]) for find in finds]
        if int(number) < len(listed):  # a click may arrive after the text has changed
            (self.at, self.chosen), self.selection = listed[int(number)], None
            self._show_tools()

    def select_characters(self, *parts: Sequence[int]) -> None:
        """Each part is a row, a start and a stop. Spaces at its ends are left out."""
        (at, start, stop), self.selection = parts[0], None
        words = self._found["text"].get(at, "")[start:stop]
        if len(parts) == 1 and words.strip():
            self.at, self.chosen = at, self.chosen if at == self.at else None
            self.selection = (start + len(words) - len(words.lstrip()), start + len(words.rstrip()) - 1)
        self._show_tools()
        if len(parts) > 1:
            self.status.html = alert("Select characters within one sentence.")

    def correct(self, finds: list[Any] | None, chosen: Any = None) -> None:
        """Save all the finds of the sentence that is being worked on. None takes its correction away."""
        if text := self.sentence:
            with self._saving(chosen):
                before = self._right.get(text)
                self._undo.append((text, before, self.corrections.replace(text, finds, before)))

    def undo(self) -> None:
        if self._undo:
            with self._saving(None):
                self.corrections.replace(*self._undo.pop())

    def _predict(self, sentences: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def _marked(self, rows: pd.DataFrame) -> tuple[str, str]:
        """The summary and the text, as HTML."""
        raise NotImplementedError

    def _show_own_tools(self) -> str:
        """Turn the task's controls on or off, and return what to say of the selection and the chosen find."""
        raise NotImplementedError

    def _kept(self, finds: list[Any]) -> list[Any]:
        """Those of the model's finds that are shown."""
        return finds

    def _shown(self, text: str, found: list[Any]) -> list[Any]:
        return self._right[text] if text in self._right else self._kept(found)

    @contextmanager
    def _saving(self, chosen: Any) -> Iterator[None]:
        """Whether the save is made or refused, the text then shows what the file holds."""
        with self.status.showing_errors():
            try:
                yield
            finally:
                self._draw(chosen)
            self.status.html = saved(self.corrections.path) + self.status.html

    def _open(self, upload: Any) -> None:
        with self.status.showing_errors(), tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, Path(upload["name"]).name)).write_bytes(upload["content"])
            wrapped = self.wrapped.value and file.suffix.lower() == ".txt"
            try:
                sentences = self.corrections.reader.read_for_prediction(file, sentences=True, wrapped=wrapped)
            except UserError as error:
                raise UserError(str(error).replace(str(file), file.name)) from None
            self._read(sentences)

    def _read(self, sentences: pd.DataFrame) -> None:
        if (length := sum(map(len, sentences["text"]))) > LONGEST:
            raise UserError(
                f"the text has {length:,} characters, and this tool shows {LONGEST:,}; "
                "for more, use `sagelib predict` with --output FILE.html"
            )
        self.status.html = f"Reading {length:,} characters…"
        self._found, self.at = self._predict(sentences.reset_index(drop=True)), None
        self._draw()

    def _draw(self, chosen: Any = None) -> None:
        self._right = self.corrections.load()
        summary, text = self._marked(self.rows)
        corrected = self._found.index[self._found["text"].isin(self._right)]
        for at in corrected:
            text = text.replace(f'<span data-row="{at}"', f'<span data-corrected data-row="{at}"')
        self.summary.html = f"<b>{summary}</b>" + f" Corrected sentences: {len(corrected)}." * bool(len(corrected))
        self.summary.html += "".join(f"<br>{alert(fault)}" for fault in self.corrections.faults[:1])
        self.text.html = f"<style>{STYLE}</style>{text}"
        self.selection, self.chosen = None, chosen if chosen in self.finds else None
        self._show_tools()

    def _show_tools(self) -> None:
        is_corrected = self.sentence in self._right
        self.buttons["Accept sentence"].disabled = not self.sentence or is_corrected
        self.buttons["Reset sentence"].disabled = not is_corrected
        self.buttons["Undo"].disabled = not self._undo
        self.status.html = self._show_own_tools() or self.hint


def _uploads(value: Any) -> list[Any]:
    """ipywidgets 7, which Colab has, lists them by name."""
    return [{"name": name, **file} for name, file in value.items()] if isinstance(value, dict) else list(value)
