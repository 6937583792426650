"""The `sagelib` command. Each command imports what it needs, so that only those with a model wait for torch."""

import argparse
import io
import json
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from sagelib import doctor, resources
from sagelib.errors import UserError, located
from sagelib.files import write_text
from sagelib.metaphor.presets import PRESETS, SaGESettings, preset
from sagelib.notebooks import copy_notebooks
from sagelib.settings import PRECISIONS

log = logging.getLogger("sagelib")

INTERRUPTED = 130  # what a shell reports after Ctrl-C
SOURCE_HELP = "a file, a corpus (sample, ccl2018, csr), or one split of a corpus (ccl2018:test)"


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = _arguments().parse_args(argv)
    handler, level = logging.StreamHandler(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        _check_output(args)
        return args.run(args) or 0
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        print(f"sagelib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("sagelib: interrupted, with no result to keep", file=sys.stderr)
        return INTERRUPTED
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _doctor(args: argparse.Namespace) -> None:
    _emit(args, (f"{finding}\n" for finding in doctor.examine()))


def _fetch(args: argparse.Namespace) -> int:
    return 0 if resources.fetch(args.names) else 1


def _notebooks(args: argparse.Namespace) -> None:
    copy_notebooks(args.folder)


def _read(args: argparse.Namespace) -> None:
    from sagelib.metaphor.corpus import read

    _emit(args, (json.dumps(record, ensure_ascii=False) + "\n" for record in _records(read(args.source))))


def _parse(args: argparse.Namespace) -> None:
    from sagelib.metaphor.corpus import read, with_trees
    from sagelib.syntax.conllu import to_conllu

    corpus = with_trees(read(args.source), args.parser)
    log.info("Label scheme: %s.", ", ".join(sorted({tree.scheme or "not named" for tree in corpus["tree"]})))
    names = {"id": "sent_id", "label": "label", "split": "split", "gloss": "gloss"}
    comments = [{names[key]: row[key] for key in names if row.get(key) not in (None, "")} for row in _records(corpus)]
    _emit(args, map(to_conllu, corpus["tree"], comments))


def _train(args: argparse.Namespace) -> int:
    from sagelib.metaphor.corpus import read

    changes = {item.name: value for item in fields(SaGESettings) if (value := getattr(args, item.name)) is not None}
    settings, corpus = preset(args.preset, **changes), read(args.source)

    from sagelib import saving
    from sagelib.hardware import Hardware
    from sagelib.metaphor.train import train

    saving.check_target(args.out)
    detector = train(corpus, settings, Hardware.choose(args.device, args.precision))
    detector.save(args.out)
    best = detector.history.iloc[detector.history["dev_score"].argmax()]
    log.info("Saved epoch %d, with dev macro-F1 %.4f, in %s.", best["epoch"], best["dev_score"], args.out)
    return 0 if len(detector.history) == settings.epochs else INTERRUPTED


def _predict(args: argparse.Namespace) -> None:
    from sagelib.metaphor.corpus import read

    corpus = read(args.source)
    rows = _predictions(args, corpus)
    rows = rows.assign(label=rows["predicted"]).drop(columns="predicted")
    _emit(args, (json.dumps(record, ensure_ascii=False) + "\n" for record in _records(rows)))


def _evaluate(args: argparse.Namespace) -> None:
    from sagelib.metaphor.corpus import labelled, read, select
    from sagelib.metaphor.scores import score

    corpus = read(args.source)
    if 0 < len(test := select(corpus, "test")) < len(corpus):
        log.info("Scoring the test split of %s.", args.source)
        corpus = test
    with located(args.source):
        corpus = labelled(corpus)
    rows = _predictions(args, corpus)
    _emit(args, [json.dumps(score(rows["label"], rows["predicted"])) + "\n"])


def _predictions(args: argparse.Namespace, corpus: Any) -> Any:
    from sagelib.hardware import Hardware
    from sagelib.metaphor.detector import Detector

    detector = Detector.load(args.model, Hardware.choose(args.device, args.precision), args.parser, args.encoder)
    with located(args.source):
        return detector.predict(corpus)


def _records(table: Any) -> list[dict[str, Any]]:
    """A table's rows as JSON can hold them."""
    table = table.drop(columns="tree", errors="ignore").astype(object)
    return table.where(table.notna(), None).to_dict("records")


def _check_output(args: argparse.Namespace) -> None:
    """Refuse now what would fail, or would replace the input, after the work."""
    if output := getattr(args, "output", None):
        if output.is_dir():
            raise UserError(f"--output needs a file, and {output} is a folder")
        if output.resolve() == Path(getattr(args, "source", "")).resolve():
            raise UserError(f"--output would replace the source, {output}; choose another file")


def _emit(args: argparse.Namespace, pieces: Iterable[str]) -> None:
    if args.output:
        write_text(args.output, "".join(pieces))
    else:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()


def _arguments() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("sagelib", description="Chinese metaphor detection with SaGE.", allow_abbrev=False)
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any, meaning: str, output: bool = True) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=meaning, description=meaning, allow_abbrev=False)
        parser.set_defaults(run=run)
        if output:
            parser.add_argument("--output", type=Path, metavar="FILE", help="write here, not to standard output")
        return parser

    command("doctor", _doctor, "say what is here, and how to mend the rest")

    fetch = command("fetch", _fetch, "download corpora and models", output=False)
    known = ", ".join(resources.RESOURCES)
    fetch.add_argument("names", nargs="*", metavar="NAME", help=f"{known} (all, if none is named), or a Hub name")

    notebooks = command("notebooks", _notebooks, "copy the notebooks, keeping any that were changed", output=False)
    notebooks.add_argument("folder", type=Path, metavar="DIR")

    read = command("read", _read, "show what was understood of a source, as JSON Lines")
    parse = command("parse", _parse, "parse a source into CoNLL-U")
    parse.add_argument("--parser", default="auto", help="auto (the default), spacy, ltp, spacy:FOLDER or ltp:MODEL")
    train = command("train", _train, "train a model, and save its best epoch", output=False)
    predict = command("predict", _predict, "label a source, as JSON Lines")
    evaluate = command("evaluate", _evaluate, "score a model on a source, or on its test split if it has one")

    for parser in (read, train):
        parser.add_argument("task", choices=["metaphor"])
    for parser in (predict, evaluate):
        parser.add_argument("model", type=Path, metavar="DIR", help="a saved model")
        parser.add_argument("--parser", help="another parser of the model's label scheme")
        parser.add_argument("--encoder", help="where the model's frozen encoder is now, if it moved")
    for parser in (read, parse, train, predict, evaluate):
        parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    for parser in (train, predict, evaluate):
        parser.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
        parser.add_argument("--precision", default="auto", choices=PRECISIONS)

    train.add_argument("--preset", default="quick", choices=PRESETS, help="quick, if none is named")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the model")
    overrides = train.add_argument_group("changes to the preset")
    for item in fields(SaGESettings):
        kind: dict[str, Any] = {"action": argparse.BooleanOptionalAction} if item.type is bool else {"type": item.type}
        overrides.add_argument("--" + item.name.replace("_", "-"), help=item.metadata["meaning"], **kind)
    return top
