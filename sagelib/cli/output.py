"""Refusing an `--output` that would fail, or would do harm, before any work is done."""

import argparse
from pathlib import Path

from sagelib.errors import UserError
from sagelib.formats.tables import TABLES
from sagelib.paths import expanded
from sagelib.storage.card import CARD
from sagelib.storage.files import check_writable

NEVER_WRITTEN = (".xls", ".ods", ".docx", ".doc", ".pdf")  # their programs could not open what we would put there


def check_output(args: argparse.Namespace) -> None:
    if not (output := getattr(args, "output", None)):
        return
    if output.is_dir():
        raise UserError(f"--output needs a file, and {output} is a folder")
    for what, path in _inputs(args):
        if output.is_file() and path.is_file() and output.samefile(path):
            raise UserError(f"--output would replace {what}, {output}; choose another file")
    endings = {"parse": (".conllu", ".tsv"), "evaluate": (".json",), "doctor": (".txt",)}.get(args.command)
    endings, ending = endings or (*TABLES, ".jsonl"), output.suffix.lower()
    if ending in (*TABLES, *NEVER_WRITTEN) and ending not in endings:
        raise UserError(f"{args.command} writes no {ending} file; give --output the ending {' or '.join(endings)}")
    check_writable(output)


def _inputs(args: argparse.Namespace) -> list[tuple[str, Path]]:
    given = {"source": "the source", "names": "the list of names", "corrections": "the corrections"}
    inputs = [(what, expanded(path)) for name, what in given.items() if (path := getattr(args, name, None))]
    inputs += [("the source's text", path.with_suffix(".txt")) for _, path in inputs if path.suffix.lower() == ".ann"]
    if model := getattr(args, "model", None):
        patterns = (CARD, "*.safetensors", "encoder/*", "partner/*")
        inputs += [("a file of the model", file) for pattern in patterns for file in model.glob(pattern)]
    return inputs
