"""What every later release must keep: the public surface, and the files that users have stored.

The names that today's lessons show are tested by running those. The files in the folders formatN are never made again.
Their models are tiny, and the answers beside them are those that they gave when they were saved.
"""

import argparse
import inspect
import json
import pkgutil

import pandas as pd
import pytest
from folders import TESTS
from variants import MaxPooled

import sagelib
import workbook
from sagelib.cli import main
from sagelib.cli.arguments import make_parser
from sagelib.hardware import Hardware
from sagelib.metaphor.detector import Detector
from sagelib.ner import corpus as ner_corpus
from sagelib.notes import Note, Notes
from sagelib.syntax.edits import EditedTrees

FORMAT_1, FORMAT_2, FORMAT_3, FORMAT_4 = (TESTS / f"format{version}" for version in (1, 2, 3, 4))
MOVED = ["--encoder", FORMAT_1 / "metaphor" / "encoder"]

SOURCE, DEVICE = "source --text-column --label-column --sheet --labels --encoding --blank-split", "--device --precision"
SOURCE += " --sentences --no-sentences --wrapped"
TRAINING = f"""{SOURCE} {DEVICE} --preset --out --frozen --no-frozen --encoder-layers --epochs --batch-size
    --learning-rate --weight-decay --warmup --size --dropout"""
METAPHOR = f"{TRAINING} --parser --feed-forward --min-count --trees --csr-sentences"
METAPHOR += " --prior-power --partner --no-partner --span-weight --cmre-sentences"
NER = f"{TRAINING} --rope --no-rope --lstm --window --simplify --no-simplify --share --min-steps"
NER += " --input-dropout --by-sentence --no-by-sentence --flat --no-flat --carry --unpunctuated"
NER += " --short-forms --partial --no-partial --part-size"
COMMANDS = {
    "doctor": "--output",
    "fetch": "names",
    "notebooks": "folder",
    "read": f"task {SOURCE} --output",
    "parse": f"{SOURCE} --parser --output --segmented",
    "search": f"query {SOURCE} --parser --output",
    "train metaphor": f"""{METAPHOR} --seed --encoder --syntax --no-syntax --transformer --no-transformer --gcn-layers
        --from --corrections""",
    "train ner": f"{NER} --seed --encoder --from --corrections --replay",
    "train mapping": f"""{TRAINING} --seed --encoder --lstm --frozen-layers --encoder-rate --longest-span --min-steps
        --csr-sentences --calibrate --no-calibrate --tagger --from --corrections --replay""",
    "train syntax": f"""{TRAINING.replace(" --size", "")} --seed --encoder --lstm --arc-size --relation-size
        --character-lstm --input-dropout --min-steps --from --corrections --replay""",
    "compare metaphor": f"{METAPHOR} --seeds --output",
    "compare ner": f"{NER} --seeds --output",
    "predict": f"""model {SOURCE} {DEVICE} --parser --encoder --output --threshold
        --rows --scores --names --corrections --segmented""",
    "evaluate": f"model {SOURCE} {DEVICE} --parser --encoder --output --corrections --learned",
}
PRESETS = {
    "metaphor": "quick full no-syntax encoder-only encoder-plus-syntax best robust with-cmre paper",
    "ner": "quick full paper histories",
    "mapping": "quick full prose",
    "syntax": "quick ud",
}

# What the latest release's lessons show, and today's no longer do.
RELEASED_NAMES = {
    "corpora": "training_rows public:CORPORA",
    "export": "beside own_columns plain_records",
    "mapping": """corpus:available markers:MARKERS presets:preset report:arcs_between scores:figurative
        train:load_or_train prose:features prose:rescored""",
    "metaphor": "corpus:corrections",
    "ner": "report:write_annotated",
    "storage": "files:digest",
    "syntax": "tree:path_between search:search patterns:PATTERNS",
    "views": "concordance:concordance metaphors:show_marked spans:show_marked",
}


def test_the_names_that_the_latest_release_shows():
    names = [f"sagelib.{package}.{name}" for package, own in RELEASED_NAMES.items() for name in own.split()]
    assert None not in map(pkgutil.resolve_name, names)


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
    assert workbook.OPERANDS == {"setup": 0, "doctor": 0, "test": 0, "html": 0, "pack": 1, "assign": 1, "grade": 2}


def test_the_python_names():
    def parameters(name):
        each = inspect.signature(getattr(sagelib, name)).parameters.values()
        return " ".join(p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in each)

    hardware = "device='auto' precision='auto'"
    assert {name: parameters(name) for name in sagelib.__all__} == {
        "Tree": "text words heads relations tags=() scheme=None edited=False",
        "parse": "text parser='auto'",
        "read_conllu": "path",
        "read": "source task=None parser=None corrections=None options",
        "load": f"name_or_folder {hardware} parser=None encoder=None architecture=None",
        "train": f"task rows preset=None start=None architecture=None runs='runs' out=None {hardware} settings",
        "evaluate": "model rows learned=False",
        "write": "found path rows=None options",
        "mentions": "found options",
        "search": "rows_or_trees query parser='auto'",
    }
    tree = sagelib.Tree("风", ["风"], [0], ["ROOT"])
    public = {
        "text",
        "words",
        "spans",
        "heads",
        "relations",
        "tags",
        "scheme",
        "edited",
        "to_networkx",
        "to_svg",
        "to_latex",
    }
    assert {name for name in dir(tree) if not name.startswith("_")} == public


@pytest.mark.parametrize("task", ["metaphor", "ner"])
def test_a_model_in_an_old_run_cache_still_opens(task):
    (folder,) = FORMAT_2.glob(f"runs/{task}-*")
    model = sagelib.load(folder, encoder=str(MOVED[1]))
    assert model.history.to_dict("records") == json.loads((folder / "model.json").read_bytes())["history"]


@pytest.mark.parametrize(
    ("model", "flags", "answer"),
    [
        (FORMAT_1 / "metaphor", [], "label"),
        (FORMAT_1 / "ner", MOVED, "entities"),
        (FORMAT_2 / "best", MOVED, "label"),
        (FORMAT_2 / "mapping", MOVED, "metaphors"),
        (FORMAT_4 / "ner", MOVED, "predicted"),
    ],
)
def test_a_model_of_each_format_gives_the_answers_that_it_gave(model, flags, answer, capsys):
    answers = model.with_name(f"{model.name}-answers.jsonl")
    assert main(list(map(str, ["predict", model, answers, "--precision", "fp32", *flags]))) == 0
    for old, new in zip(answers.read_text("utf-8").splitlines(), capsys.readouterr().out.splitlines(), strict=True):
        then, now = json.loads(old, parse_float=lambda x: pytest.approx(float(x), abs=1e-5)), json.loads(new)
        then["predicted"] = then[answer]
        assert {name: now[name] for name in then} == then


def test_a_model_of_ones_own_in_format_3_gives_the_answers_that_it_gave():
    cpu, then = Hardware.choose("cpu", "fp32"), pd.read_json(FORMAT_3 / "variant-answers.jsonl", lines=True)
    model = Detector.load(FORMAT_3 / "variant", cpu, encoder=str(MOVED[1]), architecture=MaxPooled)
    pd.testing.assert_frame_equal(model.predict(then[["text"]]), then, atol=1e-5, check_dtype=False)


def test_notes_edited_trees_and_corrections_of_format_1():
    assert ner_corpus.corrections(FORMAT_1 / "corrections-ner.jsonl").load() == {
        "𠮷人廉頗為趙將。": [(2, 3, "PER", "廉頗")]
    }
    note = Note("misled by a cue", '像 is no simile here.\nSee <b> & "quotes".')
    assert Notes(FORMAT_1 / "notes.json").load() == {"他长得像他的父亲。": note}
    (tree,) = EditedTrees(FORMAT_1).load("spacy").values()
    assert (tree.text, tree.heads, tree.edited) == ("记忆是上了锁的抽屉。", (3, 3, 7, 3, 7, 5, 0, 3), True)
    assert (tree.words[6], tree.tags[6], tree.relations[6], tree.scheme) == ("抽屉", "NOUN", "ROOT", "spacy")
