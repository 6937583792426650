"""A text of the user's with a model's finds marked in it, which the user corrects by selecting characters."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import ipywidgets
import pandas as pd

from sagelib.corpora.corrections import Corrections
from sagelib.corpora.rows import origin_of
from sagelib.errors import UserError
from sagelib.formats import page
from sagelib.formats.records import DOCUMENTS
from sagelib.formats.text import safe
from sagelib.storage.files import digest
from sagelib.verbs.writing import write
from sagelib.views.widgets.elements import HERE, About, Choice, Panel, Tool, alert, button, group, row, saved
from sagelib.views.widgets.upload import Upload

LONGEST = 30_000  # characters that are pasted, picked, or drawn at a time. They take about a minute on two cores
STYLE = page.STYLE + (HERE / "marked_text.css").read_text("utf-8")
SAVING = (
    "A sentence that you change is saved at once with all of its marks, and gets a ✎. So check the rest of it too: "
    "training takes anything unmarked for a negative example. <b>Accept sentence</b> saves one that is right as it "
    "stands, and <b>Reset sentence</b> brings back the model's marks. <b>Download</b> gives the whole text with your "
    "corrections, in the format that is chosen beside it."
)

Entries = Mapping[str, Any]  # the corrections of some sentences, with None for one that has none


class Step(NamedTuple):
    """What one Undo takes back."""

    before: Entries
    after: Entries
    edit: Any = None  # what the user did, if a finder can repeat it


class MarkedText(Tool):
    """What `MetaphorFinder` and `EntityFinder` share. A *find* is one entity, or one metaphor."""

    hint: str
    DOWNLOADS: ClassVar[dict[str, str]] = {  # how each file's name ends
        "marked page": "-marked.html",
        "mentions, Excel": "-mentions.xlsx",
        "mentions, CSV": "-mentions.csv",
        "sentences, Excel": "-sentences.xlsx",
        "sentences, JSON": "-sentences.jsonl",
    }

    def __init__(self, corrections: Corrections, verb: str, tools: Sequence[Any], help_text: str) -> None:
        """`verb` names the button that runs the model, and `tools` are the controls for a selection or a find."""
        self.corrections, self._found = corrections, pd.DataFrame(columns=["text", "predicted"])
        self.at: int | None = None  # the position of the row that is being worked on
        self.selection: tuple[int, int] | None = None  # its first and last selected characters
        self.chosen: Any = None  # the find that was last clicked or made
        self._shown = self._found  # with the corrections, as they were last drawn
        self._right: Entries = {}  # as they were last seen in the file
        self._shows = ""  # identifies the text that is drawn, for `Frame`
        self._undo: list[Step] = []  # of this text alone
        self._starts, self._first = [0], 0  # the first row of each part of a long text, and of the part that is shown

        self.summary, self.status = Panel().add_class("sage-wide"), Panel().add_class("sage-wide")
        self.box = ipywidgets.Textarea(placeholder="Paste a text", rows=1, layout={"flex": "1", "min_width": "120px"})
        self.upload = Upload(self.load_file, self.status, ",".join(DOCUMENTS))
        self.wrapped = ipywidgets.Checkbox(description="hard-wrapped", indent=False, layout={"width": "auto"})
        find = button(verb, lambda: self.load(self.box.value))
        find.button_style = "primary"
        self.format = ipywidgets.Dropdown(options=self.DOWNLOADS, tooltip="What to download", layout={"width": "130px"})
        self.part = Choice(self._turn_to, "A long text is shown in parts", 100)
        self.buttons = {
            "Accept sentence": button("Accept sentence", lambda: self.correct(self.finds), "Its marks are all right"),
            "Reset sentence": button("Reset sentence", lambda: self.correct(None), "Go back to the model's marks"),
            "Undo": button("Undo", self.undo),
        }
        self.text, self.below = Panel(self.select, self.select_characters).add_class("sage-reader"), Panel()
        self.heading = row(self.summary, self.part)
        download = group("", self.format, button("Download", self.download, "The whole text, with your corrections"))
        sources = row(self.box, group("", find, self.upload, self.wrapped), download)
        actions = row(self.status, group("", *self.buttons.values()).add_class("sage-right"))
        bar = row(*tools).add_class("sage-bar")
        super().__init__(sources, self.heading, self.text, bar, actions, self.below, About(help_text, SAVING))
        self._show_tools()

    @property
    def rows(self) -> pd.DataFrame:
        """The whole text as `predict` gives it, with the corrections that the file holds now."""
        return self.corrections.correct(self._by_the_model())

    @property
    def sentence(self) -> str:
        return "" if self.at is None else self._shown["text"].iloc[self.at]

    @property
    def finds(self) -> list[Any]:
        return [] if self.at is None else self._shown["predicted"].iloc[self.at]

    def load(self, text: str) -> None:
        """Show a text that was pasted."""
        with self.status.showing_errors():
            if not text.strip():
                raise UserError("Paste a text into the box first.")
            self._show(_short_enough(self.corrections.reader.read_text(text, self.wrapped.value)))

    def load_file(self, file: Path) -> None:
        """Show a file. The box is emptied, so that what it held cannot take the file's place."""
        rows = self.corrections.reader.read_for_prediction(file, sentences=True, wrapped=self.wrapped.value)
        self._show(_short_enough(rows))
        self.box.value = ""

    def download(self) -> None:
        """Give the browser what `export` writes, in a zip archive if that is several files."""
        with self.status.showing_errors(), tempfile.TemporaryDirectory() as folder:
            self.export(written := Path(folder, "written"))
            file, *others = sorted(written.iterdir())
            if others:
                file = Path(shutil.make_archive(str(Path(folder, file.stem)), "zip", written))
            self.frame.download(file)

    def export(self, folder: Path) -> None:
        """Write the whole text, with its corrections, in the format that is chosen."""
        if (rows := self.rows).empty:
            raise UserError("There is nothing to download yet. Paste a text, or pick a file.")
        name = (Path(origin_of(rows).replace(":", " ")).stem or "text") + self.format.value
        options = {"rows": "mentions", **self._mention_options()} if "mentions" in self.format.value else {}
        write(rows, folder / name, **options)

    def select(self, at: int | str, key: str) -> None:
        """Choose the find that was clicked. If it has gone since the text was drawn, none is chosen."""
        self.at, self.selection, self.chosen = self._first + int(at), None, None
        if self.at < len(self._shown):
            self.chosen = next((find for find in self.finds if page.click_for(int(at), find) == f"{at} {key}"), None)
        self.at = self.at if self.chosen else None
        self._show_tools()

    def select_characters(self, *parts: Sequence[int]) -> None:
        """Each part is a row, a start and a stop. Spaces at its ends are left out."""
        (at, start, stop), self.selection = parts[0], None
        at += self._first
        words = "".join(self._shown["text"].iloc[at : at + 1])[start:stop]
        if len(parts) == 1 and words.strip():
            self.at, self.chosen = at, self.chosen if at == self.at else None
            self.selection = (start + len(words) - len(words.lstrip()), start + len(words.rstrip()) - 1)
        self._show_tools()
        if len(parts) > 1:
            self.status.html = alert("Select characters within one sentence.")

    def correct(self, finds: list[Any] | None, chosen: Any = None, edit: Any = None) -> None:
        """Save all the finds of the sentence that is being worked on. None takes its correction away."""
        if self.sentence:
            with self._saving(chosen):
                self._undo.append(self._save({self.sentence: finds})._replace(edit=edit))

    def undo(self) -> None:
        if self._undo:
            with self._saving(None):
                self._check_screen()
                self.corrections.replace_all(*self._undo.pop()[:2])

    def _start_with(self, start: str | pd.DataFrame) -> None:
        if isinstance(start, pd.DataFrame):
            self._show(start)
        elif start:
            self.box.value = start
            self.load(start)

    def _predict(self, sentences: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def _by_the_model(self) -> pd.DataFrame:
        """Return the rows as they would be shown with no corrections."""
        return self._found

    def _counts(self, rows: pd.DataFrame) -> str:
        raise NotImplementedError

    def _marked(self, rows: pd.DataFrame) -> str:
        raise NotImplementedError

    def _mention_options(self) -> dict[str, Any]:
        raise NotImplementedError

    def _show_own_tools(self) -> str:
        """Turn the task's controls on or off, and return what to say of the selection and the chosen find."""
        raise NotImplementedError

    def _check_screen(self) -> None:
        if self.frame.on_screen not in ([], [self._shows]):
            raise UserError("Your last step was not made: the screen still showed another text when you gave it.")

    def _save(self, entries: Entries) -> Step:
        self._check_screen()
        before = {text: self._right.get(text) for text in entries}
        return Step(before, self.corrections.replace_all(entries, before))

    @contextmanager
    def _saving(self, chosen: Any) -> Iterator[None]:
        """Whether the save is made or refused, the text then shows what the file holds."""
        with self.status.showing_errors():
            try:
                yield
            finally:
                self._draw(chosen)
            self.status.html = saved(self.corrections.path) + self.status.html

    def _show(self, sentences: pd.DataFrame) -> None:
        """Run the model on another text. The last one leaves the screen first, so that it cannot be clicked."""
        lengths = sentences["text"].map(len)
        self.text.html, self.status.html = "", f"Reading {lengths.sum():,} characters…"
        try:
            self._found, self._undo, self._first, self.at = self._predict(sentences), [], 0, None
            parts = list((lengths.cumsum() - lengths) // LONGEST)
            self._starts = [parts.index(part) for part in sorted(set(parts))] or [0]
        finally:
            self._draw()

    def _turn_to(self, number: int) -> None:
        self._first, self.at = self._starts[number - 1], None
        self._draw()

    def _draw(self, chosen: Any = None) -> None:
        self._right, self._shown = self.corrections.load(), self.rows
        stop = next((start for start in self._starts if start > self._first), None)
        part, corrected = self._shown.iloc[self._first : stop], self._shown["corrected"].sum()
        self._shows = digest(list(part["text"]))
        name = f"{safe(origin_of(self._shown))}: " if origin_of(self._shown) else ""
        summary = f"{name}<b>{self._counts(self._shown)}</b>" + f" Corrected sentences: {corrected}." * bool(corrected)
        self.summary.html = summary + "".join(f"<br>{alert(fault)}" for fault in self.corrections.faults[:1])
        self.text.html = f'<style data-shows="{self._shows}">{STYLE}</style>{self._marked(part)}'
        self.selection, self.chosen = None, chosen if chosen in self.finds else None
        self._show_tools()

    def _show_tools(self) -> None:
        is_corrected, parts = self.sentence in self._right, range(1, len(self._starts) + 1)
        self.part.show({n: f"Part {n} of {len(parts)}" for n in parts}, self._starts.index(self._first) + 1)
        self.part.layout.display = None if len(parts) > 1 else "none"
        self.buttons["Accept sentence"].disabled = not self.sentence or is_corrected
        self.buttons["Reset sentence"].disabled = not is_corrected
        self.buttons["Undo"].disabled = not self._undo
        self.status.html = self._show_own_tools() or self.hint


def _short_enough(sentences: pd.DataFrame) -> pd.DataFrame:
    if (length := sum(map(len, sentences["text"]))) > LONGEST:
        raise UserError(
            f"the text has {length:,} characters, and {LONGEST:,} can be pasted or picked; "
            "for more, give the finder the rows of `sagelib.read`, in a cell"
        )
    return sentences
