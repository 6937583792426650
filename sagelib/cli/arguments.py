"""The commands and flags of `sagelib`."""

import argparse
import math
from contextlib import suppress
from dataclasses import fields
from typing import Any

from sagelib.cli import resources
from sagelib.paths import expanded
from sagelib.settings import PRECISIONS
from sagelib.syntax.parsers import NAMES
from sagelib.verbs.tasks import TASKS

SOURCE_HELP = "files or folders, a corpus such as sample or ccl2018, or a part of one (ccl2018:test, shiji:5.13-5.21)"


def make_parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "sagelib", description="Metaphors and nested entities in Chinese.", allow_abbrev=False
    )
    commands = top.add_subparsers(required=True, dest="command", metavar="COMMAND")

    doctor = _add(commands, "doctor", "say what is here, and how to fix the rest")

    fetch = _add(commands, "fetch", "download corpora and models")
    known = ", ".join(resources.RESOURCES)
    fetch.add_argument("names", nargs="*", metavar="NAME", help=f"{known} (all, if none is named), or a Hub name")

    notebooks = _add(commands, "notebooks", "copy the notebooks, keeping any that were changed")
    notebooks.add_argument("folder", type=expanded, metavar="DIR")

    read = _add(commands, "read", "show what was understood of a source, as JSON Lines")
    read.add_argument("task", choices=TASKS)

    parse = _add(commands, "parse", "parse a source into CoNLL-U")
    parse.add_argument("--parser", default="auto", help=f"{NAMES}; auto, if none is named")

    search = _add(commands, "search", "find sentences by the shape of their trees, as JSON Lines")
    meaning = "in Grew's syntax, as in 'pattern { V -[obj]-> O }', or a pattern's name, such as 'A 像 B'"
    search.add_argument("query", metavar="QUERY", help=meaning)
    search.add_argument("--parser", default="auto", help="as for parse; a source's own trees are used as they are")

    trains = _for_each_task(_add(commands, "train", "train a model, and save its best epoch"), "quick")
    for train in trains:
        train.add_argument("--out", type=expanded, required=True, metavar="DIR", help="the folder for the model")
        meaning = "continue training this ready or saved model, in place of a preset"
        train.add_argument("--from", dest="start", metavar="NAME_OR_DIR", help=meaning)

    meaning = "train and score every row of the paper's table of encoders"
    fixed = ("seed", "encoder", "syntax", "transformer", "gcn_layers", "replay")  # by the table
    compares = _for_each_task(_add(commands, "compare", meaning), "paper", fixed)
    for compare in compares:
        compare.add_argument("--out", type=expanded, required=True, metavar="DIR", help="the folder for the scores")
        compare.add_argument("--seeds", type=int, nargs="+", default=[0], metavar="N")

    predict = _add(commands, "predict", "add a model's answers to a source, as `predicted`")
    evaluate = _add(commands, "evaluate", "score a model on a source, or on its test split if it has one")
    for parser in (predict, evaluate):
        parser.add_argument("model", metavar="NAME_OR_DIR", help="a ready model (prose, histories, ud) or a saved one")
        parser.add_argument("--parser", help="another parser of the model's label scheme, or that of mapping's paths")
        parser.add_argument("--encoder", help="where the model's frozen encoder is now, if it moved")
    for parser in (*trains, evaluate):
        meaning = "a file of corrections from the widgets, which take the place of the source's labels"
        parser.add_argument("--corrections", type=expanded, metavar="FILE", help=meaning)
    meaning = "a file of corrections from the widgets, which take the place of the model's answers"
    predict.add_argument("--corrections", type=expanded, metavar="FILE", help=meaning)
    meaning = "also score the texts that the model learned from, which gives no test score"
    evaluate.add_argument("--learned", action="store_true", help=meaning)
    meaning = "keep a span whose score, a logit, is above this; the model's own, if none is given"
    predict.add_argument("--threshold", type=_number, metavar="T", help=meaning)
    meaning = "a row for each text (the default), or for each entity or metaphor that is found"
    predict.add_argument("--rows", choices=("texts", "mentions"), default="texts", help=meaning)
    predict.add_argument("--scores", action="store_true", help="give each entity its score, a logit")
    meaning = "a list of known names, each with its type, to mark wherever they stand"
    predict.add_argument("--names", type=expanded, metavar="FILE", help=meaning)

    for parser in (read, parse, search, *trains, *compares, predict, evaluate):
        parser.add_argument("source", nargs="+", metavar="SOURCE", help=SOURCE_HELP)
        meaning = "the file's column of sentences, if its header is not recognised; its number, if there is no header"
        parser.add_argument("--text-column", metavar="NAME", help=meaning)
        parser.add_argument("--label-column", metavar="NAME", help="its column of labels or of entities, likewise")
        parser.add_argument("--labels", metavar="PAIRS", help="what its labels mean, as in yes=metaphor,no=literal")
        parser.add_argument("--blank-split", metavar="SPLIT", help="what a blank split means: train, dev or test")
        parser.add_argument("--encoding", metavar="NAME", help="its encoding, such as big5, if it is misread")
        parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook, if several hold sentences")
        meaning = "cut each paragraph or cell into its sentences; by default a document is cut, and a table is not"
        parser.add_argument("--sentences", action=argparse.BooleanOptionalAction, help=meaning)
        parser.add_argument("--wrapped", action="store_true", help="join the lines of a hard-wrapped text")
    for parser in (parse, predict):
        meaning = "for the parser ud: the texts are cut into words already, with spaces between them"
        parser.add_argument("--segmented", action="store_true", default=None, help=meaning)
    for parser in (doctor, read, parse, search, *compares, predict, evaluate):
        kinds = (
            "; as a table, if it ends in .xlsx, .csv or .tsv" if parser in (read, search, *compares, predict) else ""
        )
        kinds += "; as TEI or brat, if it ends in .xml or .ann" if parser in (read, predict) else ""
        kinds += "; as trees, if it ends in .conllu or .tex (LaTeX)" if parser in (parse, search) else ""
        kinds += "; as the marked text, if it ends in .html" if parser is predict else ""
        parser.add_argument(
            "--output", type=expanded, metavar="FILE", help=f"write here, not to standard output{kinds}"
        )
    for parser in (*trains, *compares, predict, evaluate):
        parser.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
        parser.add_argument("--precision", default="auto", choices=PRECISIONS)
    return top


def _number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise argparse.ArgumentTypeError(f"needs a number, not {text!r}")


def _add(choices: Any, name: str, meaning: str) -> argparse.ArgumentParser:
    return choices.add_parser(name, help=meaning, description=meaning, allow_abbrev=False)


def _for_each_task(
    command: argparse.ArgumentParser, default: str, fixed: tuple[str, ...] = ()
) -> list[argparse.ArgumentParser]:
    """A parser for each task that has the default preset, with a flag for each setting that is not fixed."""
    tasks, parsers = command.add_subparsers(required=True, dest="task"), []
    for task in TASKS.values():
        if default not in (presets := task.presets.PRESETS):
            continue
        parser = _add(tasks, task.name, task.meaning)
        parser.add_argument("--preset", choices=presets, help=f"{default}, if none is named")
        changes, settings = parser.add_argument_group("changes to the preset"), fields(presets[default])
        for item in (item for item in settings if item.name not in fixed):
            kind: Any = {"action": argparse.BooleanOptionalAction} if item.type is bool else {"type": item.type}
            changes.add_argument("--" + item.name.replace("_", "-"), help=item.metadata["meaning"], **kind)
        parser.set_defaults(settings=[item.name for item in settings if item.name not in fixed])
        parsers.append(parser)
    return parsers
