"""What ten times the input costs, for awkward shapes of input. Each should take about ten times as long.

python benchmarks/growth.py
"""

import logging
import tempfile
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import docx
import networkx as nx
import pandas as pd

from sagelib import Tree
from sagelib.errors import UserError
from sagelib.metaphor.corpus import read
from sagelib.ner.corpus import read as read_entities
from sagelib.syntax.conllu import to_conllu
from sagelib.syntax.edits import EditedTrees, with_root
from sagelib.syntax.search import search

Work = Callable[[], object]


def one_edit(folder: Path, trees: int) -> Work:
    """In a kernel that has not read the file yet."""
    stored = [Tree(f"风来{n}", ("风", "来", str(n)), (2, 0, 2), ("dep",) * 3, edited=True) for n in range(trees)]
    EditedTrees(folder).path(None).write_text("".join(map(to_conllu, stored)), "utf-8")
    return lambda: EditedTrees(folder).save(with_root(stored[-1], 1))


def one_head(below: int, _: Path, words: int) -> Work:
    tree = Tree("风" * words, ("风",) * words, (0,) + (1,) * (words - 1), ("dep",) * words)
    return partial(search, pd.DataFrame({"tree": [tree]}), nx.DiGraph(("head", f"word {n}") for n in range(below)))


def reading(name: str, content: Callable[[int], str], reader: Callable[[Path], object] = read) -> Callable[..., Work]:
    def prepare(folder: Path, size: int) -> Work:
        (folder / name).write_text(content(size), "utf-8")
        return partial(reader, folder / name)

    return prepare


def chain(words: int) -> str:
    return "".join(f"{n}\t风\t_\t_\t_\t_\t{(n + 1) % (words + 1)}\tdep\t_\t_\n" for n in range(1, words + 1))


def tei(sentence: str, times: int) -> str:
    return f"<TEI><p>{sentence.format('<persName>齊王</persName>至') * times}</p></TEI>"


def word(folder: Path, paragraphs: int) -> Work:
    document = docx.Document()
    first = document.add_paragraph("天亮了。")
    for _ in range(paragraphs):
        first.insert_paragraph_before("天").add_run("亮了。").bold = True
    document.save(str(folder / "a.docx"))
    return partial(read, folder / "a.docx")


CASES: dict[str, tuple[Callable[..., Work], int]] = {
    "saving one edit, among trees": (one_edit, 5_000),
    "finding a head with one word, among words": (partial(one_head, 1), 200),
    "finding a head with two words (a hundred times the matches)": (partial(one_head, 2), 200),
    "rows that repeat the header": (reading("a.csv", lambda n: "text,note\n风,x\n" * n), 50_000),
    "columns with one name": (reading("a.csv", lambda n: f"text{',x' * n}\n风{',x' * n}\n"), 10_000),
    "openings of CDATA, never closed": (reading("a.xml", lambda n: "<a>" + "<![CDATA[风" * n), 200_000),
    "words in one CoNLL-U sentence": (reading("a.conllu", chain), 30_000),
    "names in one TEI paragraph": (
        reading("a.xml", partial(tei, "{}。"), partial(read_entities, sentences=True)),
        50_000,
    ),
    "sentences in one TEI paragraph": (reading("a.xml", partial(tei, "<s>{}。</s>"), read_entities), 50_000),
    "paragraphs of a web page": (reading("a.html", lambda n: "<p>天<b>亮</b>了。" * n), 20_000),
    "paragraphs of a Word document": (word, 20_000),
    "quotations in one paragraph": (reading("a.txt", lambda n: '“走吧。"好．〔一〕' * n), 50_000),
    "tags in one sentence": (
        reading("a.bio", lambda n: "齊 B-PER B-LOC\n王 I-PER O\n至 O O\n" * n, read_entities),
        30_000,
    ),
}


def seconds(prepare: Callable[..., Work], size: int) -> float:
    def attempt() -> None:
        with suppress(UserError):  # a refusal should be quick too
            work()

    with tempfile.TemporaryDirectory() as folder:
        work = prepare(Path(folder), size)
        return min(timeit.repeat(attempt, number=1, repeat=3))


if __name__ == "__main__":
    logging.disable()
    for name, (prepare, size) in CASES.items():
        small, large = seconds(prepare, size // 10), seconds(prepare, size)
        print(f"{name}: {large:.3f} s for {size:,}, which is {large / small:.1f} times a tenth's", flush=True)
