"""The `sagelib` command, which parses flags and calls the verbs. Only a command with a model waits for torch."""

import argparse
import errno
import inspect
import io
import json
import logging
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import sagelib
from sagelib.cli import doctor, resources, startup
from sagelib.cli.arguments import make_parser
from sagelib.cli.notebooks import copy_notebooks
from sagelib.cli.output import check_output
from sagelib.errors import Stopped, UserError, located
from sagelib.formats.layout import Layout
from sagelib.storage.card import model_folder
from sagelib.storage.outputs import write_outputs
from sagelib.syntax.parsers import with_trees
from sagelib.verbs.endings import ANNOTATED
from sagelib.verbs.tasks import TASKS, task_of_model

log = logging.getLogger("sagelib")

INTERRUPTED = 130  # what a shell reports after Ctrl-C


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
        if "model" in args:  # its folder says which task it is for, and so how the source is read
            args.task = task_of_model(model_folder(args.model)).name
        check_output(args)
        return COMMANDS[args.command](args) or 0
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        is_full = getattr(error, "errno", None) == errno.ENOSPC  # as for standard output, or a temporary file
        print("sagelib:", "the disk is full, so make room and try again" if is_full else error, file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print(stop if isinstance(stop, Stopped) else "sagelib: interrupted, with no result to keep", file=sys.stderr)
        return INTERRUPTED
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _doctor(args: argparse.Namespace) -> None:
    _emit_text(args, "".join(f"{finding}\n" for finding in doctor.examine()))


def _fetch(args: argparse.Namespace) -> int:
    return 0 if resources.fetch(args.names) else 1


def _notebooks(args: argparse.Namespace) -> None:
    copy_notebooks(args.folder)


def _read(args: argparse.Namespace) -> None:
    _emit(args, _rows(args))


def _parse(args: argparse.Namespace) -> None:
    rows = TASKS["metaphor"].reader.read_for_prediction(_source(args), **_layout(args))
    rows = with_trees(rows, args.parser, **_given(args, "segmented"))
    log.info("Label scheme: %s.", ", ".join(sorted({tree.scheme or "not named" for tree in rows["tree"]})))
    _emit(args, rows, ".conllu")


def _search(args: argparse.Namespace) -> None:
    from sagelib.syntax.search import checked

    checked(args.query)
    rows = sagelib.read(_source(args), **_layout(args))
    found = sagelib.search(rows, args.query, args.parser)
    log.info("Matches: %d, in %d of %d sentences.", len(found), found.index.nunique(), len(rows))
    _emit(args, found)


def _train(args: argparse.Namespace) -> None:
    if args.start and args.preset:
        raise UserError("--from takes the saved model's own settings, so leave out --preset")
    rows, options = _rows(args), _given(args, "device", "precision", *args.settings)
    history = sagelib.train(args.task, rows, args.preset, args.start, out=args.out, **options).history
    if (scores := history.set_index("epoch")["dev_score"].dropna()).empty:
        log.info("Saved the model in %s.", args.out)
    else:
        log.info("Saved epoch %d, with dev score %.4f, in %s.", scores.idxmax(), scores.max(), args.out)


def _compare(args: argparse.Namespace) -> int:
    presets = TASKS[args.task].presets
    variants = presets.paper_variants(presets.preset(args.preset or "paper", **_given(args, *args.settings)))
    rows = _rows(args)

    from sagelib.cli.comparison import compare
    from sagelib.hardware import Hardware
    from sagelib.runs import read_runs

    hardware = Hardware.choose(args.device, args.precision)
    complete = compare(TASKS[args.task], rows, variants, args.seeds, args.out, hardware, args.typed)
    _emit(args, read_runs(args.out).drop(columns="run"))
    return 0 if complete else 1


def _predict(args: argparse.Namespace) -> None:
    from sagelib.corpora.rows import origin_of

    task = TASKS[args.task]
    rows = task.reader.read_for_prediction(_source(args), **_layout(args))
    options, model = _predict_options(args), _model(args)
    with located(origin_of(rows)):
        found = model.predict(rows, **options)
    if rows.filter(task.reader.answers).isna().all(axis=None) and (caution := model.caution()):
        log.warning("Warning: %s", caution)
    for_paths = _given(args, "parser") if args.task == "mapping" and args.rows == "mentions" else {}
    _emit(args, found, rows=args.rows, **for_paths)


def _predict_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the flags that the task's `predict` takes. One that takes no `scores` always gives them."""
    known = inspect.signature(TASKS[args.task].trainer.model_class.predict).parameters
    options = _given(args, "threshold", "names", "corrections", "segmented")
    options |= {"scores": True} if args.scores and "scores" in known else {}
    if unknown := [name for name in options if name not in known]:
        raise UserError(f"{args.model} is a model for the task {args.task}, which has no --{unknown[0]}")
    if args.scores and args.output and args.output.suffix.lower() in ANNOTATED:
        raise UserError("TEI and brat are written without scores; leave out --scores, or use --rows mentions")
    return options


def _evaluate(args: argparse.Namespace) -> None:
    rows = _rows(args)
    scores = sagelib.evaluate(_model(args), rows, learned=args.learned)
    _emit_text(args, json.dumps(scores, ensure_ascii=False) + "\n")


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def _layout(args: argparse.Namespace) -> dict[str, Any]:
    return _given(args, *Layout._fields)


def _source(args: argparse.Namespace) -> Any:
    return args.source if len(args.source) > 1 else args.source[0]


def _rows(args: argparse.Namespace) -> Any:
    return sagelib.read(_source(args), args.task, **_given(args, "corrections"), **_layout(args))


def _model(args: argparse.Namespace) -> Any:
    parser = None if args.task == "mapping" else args.parser  # there it makes the paths of a table of mentions
    return sagelib.load(args.model, parser=parser, **_given(args, "device", "precision", "encoder"))


def _emit(args: argparse.Namespace, found: Any, ending: str = ".jsonl", **options: Any) -> None:
    from sagelib.verbs.writing import rendered

    if args.output and args.output.suffix:
        sagelib.write(found, args.output, **options)
    else:
        _emit_text(args, str(rendered(found, ending, **options)))


def _emit_text(args: argparse.Namespace, text: str) -> None:
    if args.output:
        write_outputs({args.output: text})
    else:
        sys.stdout.write(text)
        sys.stdout.flush()


COMMANDS: dict[str, Callable[[argparse.Namespace], int | None]] = {
    "doctor": _doctor,
    "fetch": _fetch,
    "notebooks": _notebooks,
    "read": _read,
    "parse": _parse,
    "search": _search,
    "train": _train,
    "compare": _compare,
    "predict": _predict,
    "evaluate": _evaluate,
}
