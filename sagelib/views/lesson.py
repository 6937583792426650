"""What the lessons share: saying what they run on, glossed examples, and the library's source."""

import functools
import inspect
import json
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import SVG, Markdown, display

from sagelib import paths
from sagelib.corpora.public import CORPORA
from sagelib.errors import UserError
from sagelib.metaphor.corpus import read
from sagelib.syntax.diagram import arc_diagram
from sagelib.syntax.parsers import Parser
from sagelib.syntax.svg import Marks
from sagelib.syntax.tree import Tree
from sagelib.views import markup


def sample_file(name: str) -> Path:
    """Return the path of a file that comes with the workbook, such as essay.txt."""
    return paths.bundled("data") / "sample" / name


def announce(source: str, parser: str | None = "auto", described: str = "ccl2018") -> None:
    """Say which corpus and parser the figures below come from. `described` is the corpus that the prose is about."""
    if source in CORPORA:
        print(f"Corpus: {source}, labelled by {CORPORA[source].credit}; terms: {CORPORA[source].terms}.")
    elif source == "sample":
        print("Corpus: sample, which is small and model-labelled. Scores on it are not benchmark results.")
        print(f"The prose describes {described}, and your figures will differ. `sagelib fetch {described}` gets it.")
    else:
        print(f"Corpus: {source}")
    if parser:
        print(f"Parser: {Parser.named(parser)}")


def examples(*texts: str) -> pd.DataFrame:
    """These sentences of the sample, with their glosses and labels."""
    return _sample().loc[list(texts), ["gloss", "label"]].reset_index()


def glossed(word: str, text: str | None = None) -> str:
    """A word followed by its English: in the sentence `text`, or else as the lessons' word list has it."""
    glosses = word_glosses() if text is None else glosses_in(text)
    return f"{word} ({glosses[word]})" if word in glosses else word


def glosses_in(text: str) -> dict[str, str]:
    """The English of each word as this sentence uses it. Only the lessons' own examples have any."""
    return _glossed_sentences().get(text, {})


def sentence_gloss(text: str) -> str | None:
    return _sample()["gloss"].get(text)


def show_tree(tree: Tree, marks: Marks | None = None) -> None:
    """The arc diagram, with English for the sentence and for each word, as far as the sample has it."""
    display(markup.static(markup.caption(tree.text, sentence_gloss(tree.text))))
    display(SVG(arc_diagram(tree, glosses_in(tree.text), marks, markup.WIDTH)))


def show_source(*things: Any) -> None:
    """The very code that runs, so that a lesson cannot drift from the library."""
    code = "\n".join(textwrap.dedent(inspect.getsource(thing)) for thing in things)
    display(Markdown(f"```python\n{code}```"))


@contextmanager
def skip_if_missing() -> Iterator[None]:
    """For a cell that needs a parser or a treebank: say what is lacking, and let the notebook go on."""
    try:
        yield
    except UserError as error:
        print(f"Skipped: {error}")


@functools.cache
def word_glosses() -> dict[str, str]:
    table = pd.read_csv(sample_file("words.tsv"), sep="\t", keep_default_na=False)
    return dict(zip(table["word"], table["gloss"], strict=True))


@functools.cache
def _glossed_sentences() -> dict[str, dict[str, str]]:
    lines = sample_file("glosses.jsonl").read_text("utf-8").splitlines()
    return {record["text"]: record["words"] for record in map(json.loads, lines)}


@functools.cache
def _sample() -> pd.DataFrame:
    return read("sample").set_index("text")
