"""Refusing an `--output` that would fail, or would replace an input, before any work is done."""

import argparse
from pathlib import Path

from sagelib.errors import UserError
from sagelib.formats.records import READERS
from sagelib.paths import expanded
from sagelib.storage.card import CARD, model_folder
from sagelib.storage.files import check_writable
from sagelib.verbs.endings import TREES, checked_ending, endings_for
from sagelib.verbs.tasks import TASKS

ENDINGS = {"parse": TREES, "evaluate": (".json",), "doctor": (".txt",), "compare": endings_for(None, False)}
ENDINGS["search"] = endings_for(None, False) + TREES


def check_output(args: argparse.Namespace) -> None:
    if "output" not in args:
        return
    endings = ENDINGS.get(args.command) or endings_for(TASKS[args.task], "rows" in args, getattr(args, "rows", None))
    if not (output := args.output):
        return
    for what, path in _inputs(args):
        if output.is_file() and path.is_file() and output.samefile(path):
            raise UserError(f"--output would replace {what}, {output}; choose another file")
        if (
            path.is_dir()
            and path.resolve() in output.resolve().parents
            and output.suffix.lower() in READERS.keys() - {".html"}
        ):
            raise UserError(f"--output would become a part of the source, {path}; choose a file outside that folder")
    checked_ending(output, endings)
    check_writable(output)


def _inputs(args: argparse.Namespace) -> list[tuple[str, Path]]:
    given = {"names": "the list of names", "corrections": "the corrections"}
    inputs = [("the source", expanded(source)) for source in getattr(args, "source", [])]
    inputs += [(what, path) for name, what in given.items() if (path := getattr(args, name, None))]
    inputs += [("the source's text", path.with_suffix(".txt")) for _, path in inputs if path.suffix.lower() == ".ann"]
    if "model" in args:
        patterns, folder = (CARD, "*.safetensors", "encoder/*", "partner/*"), model_folder(args.model)
        inputs += [("a file of the model", file) for pattern in patterns for file in folder.glob(pattern)]
    return inputs
