"""The `sagelib` command. Each command imports what it needs, so that only those with a model wait for torch."""

from __future__ import annotations

import argparse
import io
import json
import logging
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from sagelib.cli import doctor, resources, startup
from sagelib.cli.arguments import make_parser
from sagelib.cli.notebooks import copy_notebooks
from sagelib.cli.output import check_output
from sagelib.cli.tasks import TASKS, Task, part, task_named
from sagelib.corpora import labelled, select
from sagelib.errors import UserError, located
from sagelib.formats.layout import Layout
from sagelib.formats.tables import TABLES
from sagelib.storage.card import read_card
from sagelib.storage.files import write_text

if TYPE_CHECKING:
    from sagelib.corpora.sources import Source

log = logging.getLogger("sagelib")

INTERRUPTED = 130  # what a shell reports after Ctrl-C
PAGES, ANNOTATED = (".html", ".htm"), (".xml", ".ann")


def run() -> NoReturn:
    """`main`, in a process of its own."""
    startup.prepare_process()
    startup.leave(main())


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    args = make_parser().parse_args(argv, argparse.Namespace(typed=shlex.join(["sagelib", *argv])))
    handler, level = logging.StreamHandler(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        check_output(args)
        return COMMANDS[args.command](args) or 0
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
    corpus = _source(args).corpus
    if _ending(args) in ANNOTATED and (task := _task(args)).annotated:
        task.annotated(corpus, args.output, task.answer, args.source)
    else:
        _emit_rows(args, corpus)


def _parse(args: argparse.Namespace) -> None:
    from sagelib.corpora.sources import PLACE
    from sagelib.export import plain_records
    from sagelib.metaphor.corpus import read, with_trees
    from sagelib.syntax.conllu import to_conllu

    corpus = with_trees(read(args.source, **_layout(args)), args.parser)
    log.info("Label scheme: %s.", ", ".join(sorted({tree.scheme or "not named" for tree in corpus["tree"]})))
    names = {"id": "sent_id", "label": "label", "split": "split", "gloss": "gloss"}
    names |= {name: name for name in PLACE if args.sentences}
    rows = plain_records(corpus)
    comments = [{names[key]: row[key] for key in names if row.get(key) not in (None, "")} for row in rows]
    _emit(args, map(to_conllu, corpus["tree"], comments))


def _train(args: argparse.Namespace) -> int:
    if args.start and args.preset:
        raise UserError("--from takes the saved model's own settings, so leave out --preset")
    settings, corpus = None if args.start else _settings(args), _source(args).corpus

    from sagelib.storage import saving

    saving.check_target(args.out)
    start, settings = _start(args) if args.start else (None, settings)
    run = _task(args).prepare(corpus, settings, _hardware(args), start=start)
    if run.train_into(args.out):
        best = run.model.history.iloc[run.model.history["dev_score"].argmax()]
        log.info("Saved epoch %d, with dev score %.4f, in %s.", best["epoch"], best["dev_score"], args.out)
    if not run.model.finished:
        log.info("Run the same command again to go on after epoch %d.", len(run.model.history))
    return 0 if run.model.finished else INTERRUPTED


def _start(args: argparse.Namespace) -> tuple[Any, Any]:
    """The starting model, and the settings. As in `predict`, --encoder and --parser say where its own are now."""
    changes = _changes(args)
    moved = {name: changes.pop(name, None) for name in ("parser", "encoder")}
    start = _task(args).load(args.start, _hardware(args), **moved)
    return start, replace(start.settings, **changes)


def _compare(args: argparse.Namespace) -> int:
    variants = part(args.task, "presets").paper_variants(_settings(args))
    corpus = _source(args).corpus

    from sagelib.cli.comparison import compare
    from sagelib.runs import read_runs

    complete = compare(_task(args), corpus, variants, args.seeds, args.out, _hardware(args), args.typed)
    _emit_rows(args, read_runs(args.out).drop(columns="run"))
    return 0 if complete else 1


def _predict(args: argparse.Namespace) -> None:
    from sagelib.export import as_typed, beside

    corpus, typed = _source_for_model(args)
    with startup.parsing_ahead(args.parser or args.saved.get("parser"), _to_parse(args, corpus)):
        task, title = _task(args), Path(args.source).name
        _check_predict_flags(args, task)
        options, model = _predict_options(args, task), _model(args)
    with located(args.source):
        rows = model.predict(corpus.filter(["text", "tree", "chapter"]), **options)
    if corpus[task.answer].isna().all() and (caution := task.caution(model)):
        log.warning("Warning: %s", caution)
    new = rows.drop(columns=["text", "tree", "chapter"], errors="ignore")
    if _ending(args) in PAGES and task.page:
        write_text(args.output, task.page(model, corpus.assign(**new), title, args.threshold))
    elif _ending(args) in ANNOTATED and task.annotated:
        task.annotated(corpus.assign(**new), args.output, "predicted", args.source)
    elif args.rows == "mentions" and task.mentions:
        _emit_rows(args, task.mentions(corpus.assign(**new), title, args.parser or "auto"))
    elif _wants_spreadsheet(args):
        _emit_rows(args, beside(as_typed(typed) if typed else corpus, _with_scores_inside(new)))
    else:
        _emit_rows(args, corpus.assign(**_with_scores_inside(new).rename(columns={"predicted": task.answer})))


def _to_parse(args: argparse.Namespace, corpus: Any) -> list[str]:
    return list(corpus["text"]) if args.saved.get("syntax") and "tree" not in corpus else []


def _check_predict_flags(args: argparse.Namespace, task: Task) -> None:
    ending = _ending(args)
    unmet = {
        "--threshold": args.threshold is not None and "threshold" not in task.options,
        "--names": args.names and "names" not in task.options,
        "--rows mentions": args.rows == "mentions" and not task.mentions,
    }
    if flags := [flag for flag, is_unmet in unmet.items() if is_unmet]:
        raise UserError(f"{args.model} is a model for the task {args.task}, which has no {flags[0]}")
    if (ending in PAGES and not task.page) or (ending in ANNOTATED and not task.annotated):
        log.warning(
            "Warning: the task %s has no %s format, so %s will hold JSON Lines.", args.task, ending, args.output
        )
    elif args.rows == "mentions" and ending in (*PAGES, *ANNOTATED):
        raise UserError("--rows mentions makes a table; give --output a name that ends in .xlsx, .csv or .jsonl")
    elif args.scores and ending in ANNOTATED:
        raise UserError("TEI and brat are written without scores; leave out --scores, or use --rows mentions")


def _predict_options(args: argparse.Namespace, task: Task) -> dict[str, Any]:
    """A task that takes no `scores` always gives them."""
    from sagelib.ner.names import read_names

    options = {
        "threshold": args.threshold,
        "scores": args.scores or args.rows == "mentions" or _ending(args) in PAGES,
        "names": args.names and read_names(args.names),
    }
    return {name: options[name] for name in task.options if options[name] is not None}


def _with_scores_inside(new: Any) -> Any:
    """Each entity with its own `score`, in place of a column of lists."""
    if "scores" not in new:
        return new
    pairs = (zip(*row, strict=True) for row in zip(new["predicted"], new["scores"], strict=True))
    scored = [[entity._asdict() | {"score": score} for entity, score in row] for row in pairs]
    return new.drop(columns="scores").assign(predicted=scored)


def _evaluate(args: argparse.Namespace) -> None:
    corpus = _source_for_model(args).corpus
    if 0 < len(test := select(corpus, "test")) < len(corpus):
        log.info("Scoring the test split of %s.", args.source)
        corpus = test
    task = _task(args)
    with located(args.source):
        corpus = labelled(corpus, task.answer, task.weaker_answer)
    model = _model(args)
    with located(args.source):
        rows = model.predict(corpus)
    _emit(args, [json.dumps(task.evaluate(model, rows), ensure_ascii=False) + "\n"])


def _source(args: argparse.Namespace) -> Source:
    module = part(args.task, "corpus")
    read = module.READER.read_for_prediction if args.command == "predict" else module.READER.read
    source = read(args.source, Layout(**_layout(args)))
    if file := getattr(args, "corrections", None):
        right = module.corrections(file)
        if not right.path.is_file():
            raise UserError(f"--corrections needs a file, and {file} is none")
        log.info("Texts of %s that have a correction: %d.", args.source, source.corpus["text"].isin(right.load()).sum())
        return source._replace(corpus=right.apply(source.corpus))
    return source


def _layout(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in Layout._fields if name in args}


def _task(args: argparse.Namespace) -> Task:
    return task_named(args.task)


def _settings(args: argparse.Namespace) -> Any:
    return part(args.task, "presets").preset(args.preset or args.default_preset, **_changes(args))


def _changes(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in args.settings if (value := getattr(args, name)) is not None}


def _hardware(args: argparse.Namespace) -> Any:
    from sagelib.hardware import Hardware

    return Hardware.choose(args.device, args.precision)


def _source_for_model(args: argparse.Namespace) -> Source:
    """The model's folder says which task it is for, and so how the source is read."""
    card = read_card(args.model)
    args.task, args.saved = card.get("task"), card["settings"] if isinstance(card.get("settings"), dict) else {}
    if args.task not in list(TASKS):
        raise UserError(f"{args.model} is for a task that this sagelib does not know, {args.task!r}")
    return _source(args)


def _model(args: argparse.Namespace) -> Any:
    return _task(args).load(args.model, _hardware(args), parser=args.parser, encoder=args.encoder)


def _emit_rows(args: argparse.Namespace, table: Any) -> None:
    from sagelib.export import plain_records, write_table

    if _wants_spreadsheet(args):
        write_table(table, args.output, keep_changes=False)
    else:
        _emit(args, (json.dumps(record, ensure_ascii=False) + "\n" for record in plain_records(table)))


def _wants_spreadsheet(args: argparse.Namespace) -> bool:
    return _ending(args) in TABLES


def _ending(args: argparse.Namespace) -> str:
    return args.output.suffix.lower() if args.output else ""


def _emit(args: argparse.Namespace, pieces: Iterable[str]) -> None:
    if args.output:
        write_text(args.output, "".join(pieces))
    else:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()


COMMANDS: dict[str, Callable[[argparse.Namespace], int | None]] = {
    "doctor": _doctor,
    "fetch": _fetch,
    "notebooks": _notebooks,
    "read": _read,
    "parse": _parse,
    "train": _train,
    "compare": _compare,
    "predict": _predict,
    "evaluate": _evaluate,
}
