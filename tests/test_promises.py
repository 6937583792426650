"""What every later release must keep: the public surface, and the files that users have stored.

The lists here may grow, and never shrink. The files in format1/ and format2/ are never made again. Their models are
tiny ones that began with random weights, and the answers beside them are those that they gave when they were saved.
"""

import argparse
import inspect
import json
from pathlib import Path

import pytest

import sagelib
import workbook
from sagelib.arguments import make_parser
from sagelib.cli import main
from sagelib.notes import Note, Notes
from sagelib.syntax.edits import EditedTrees

FORMAT_1, FORMAT_2 = (Path(__file__).parent / f"format{version}" for version in (1, 2))
MOVED = ["--encoder", FORMAT_1 / "metaphor" / "encoder"]

SOURCE, DEVICE = "source --text-column --label-column --sheet", "--device --precision"
TRAINING = f"""{SOURCE} {DEVICE} --preset --out --frozen --no-frozen --encoder-layers --epochs --batch-size
    --learning-rate --weight-decay --warmup --size --dropout"""
METAPHOR = f"{TRAINING} --parser --feed-forward --min-count --trees --csr-sentences"
METAPHOR += " --prior-power --partner --no-partner"
NER = f"{TRAINING} --rope --no-rope --lstm --window --simplify --no-simplify --share --min-steps"
COMMANDS = {
    "doctor": "--output",
    "fetch": "names",
    "notebooks": "folder",
    "read": f"task {SOURCE} --output",
    "parse": f"{SOURCE} --parser --output",
    "train metaphor": f"{METAPHOR} --seed --encoder --syntax --no-syntax --transformer --no-transformer --gcn-layers",
    "train ner": f"{NER} --seed --encoder",
    "compare metaphor": f"{METAPHOR} --seeds --output",
    "compare ner": f"{NER} --seeds --output",
    "predict": f"model {SOURCE} {DEVICE} --parser --encoder --output",
    "evaluate": f"model {SOURCE} {DEVICE} --parser --encoder --output",
}
PRESETS = {
    "metaphor": "quick full no-syntax encoder-only encoder-plus-syntax best robust paper",
    "ner": "quick full paper",
}


def commands(parser, words=()):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, child in action.choices.items():
                yield from commands(child, (*words, word))
            return
    yield (
        " ".join(words),
        {name: action for action in parser._actions for name in action.option_strings or [action.dest]},
    )


def test_the_commands_and_their_flags():
    found = dict(commands(make_parser()))
    assert {command: set(flags) - {"-h", "--help"} for command, flags in found.items()} == {
        command: set(flags.split()) for command, flags in COMMANDS.items()
    }
    for task, names in PRESETS.items():
        assert list(found[f"train {task}"]["--preset"].choices) == names.split()
    assert workbook.OPERANDS == {"setup": 0, "test": 0, "html": 0, "pack": 1}


def test_the_python_names():
    def parameters(name):
        each = inspect.signature(getattr(sagelib, name)).parameters.values()
        return " ".join(p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in each)

    assert {name: parameters(name) for name in sagelib.__all__} == {
        "Tree": "text words heads relations tags=() scheme=None edited=False",
        "parse": "text parser='auto'",
        "read_conllu": "path",
    }
    tree = sagelib.Tree("风", ["风"], [0], ["ROOT"])
    public = {"text", "words", "spans", "heads", "relations", "tags", "scheme", "edited", "to_networkx", "to_svg"}
    assert {name for name in dir(tree) if not name.startswith("_")} == public


@pytest.mark.parametrize(
    ("model", "flags"), [(FORMAT_1 / "metaphor", []), (FORMAT_1 / "ner", MOVED), (FORMAT_2 / "best", MOVED)]
)
def test_a_model_of_each_format_gives_the_answers_that_it_gave(model, flags, capsys):
    answers = model.with_name(f"{model.name}-answers.jsonl")
    assert main(list(map(str, ["predict", model, answers, "--precision", "fp32", *flags]))) == 0
    then, now = (map(json.loads, text.splitlines()) for text in (answers.read_text("utf-8"), capsys.readouterr().out))
    for old, new in zip(then, now, strict=True):
        assert new == {key: pytest.approx(x, abs=1e-5) if isinstance(x, float) else x for key, x in old.items()}


def test_notes_and_edited_trees_of_format_1():
    note = Note("misled by a cue", '像 is no simile here.\nSee <b> & "quotes".')
    assert Notes(FORMAT_1 / "notes.json").load() == {"他长得像他的父亲。": note}
    (tree,) = EditedTrees(FORMAT_1).load("spacy").values()
    assert (tree.text, tree.heads, tree.edited) == ("记忆是上了锁的抽屉。", (3, 3, 7, 3, 7, 5, 0, 3), True)
    assert (tree.words[6], tree.tags[6], tree.relations[6], tree.scheme) == ("抽屉", "NOUN", "ROOT", "spacy")
