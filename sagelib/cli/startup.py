"""Making a short command short. Nearly all its time goes on loading libraries and the parser, and on freeing them."""

import gc
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

from sagelib.syntax.parsers import Parser

FEW = 200  # sentences. With more, the start is a small part of the time, and a progress bar is wanted


def prepare_process() -> None:
    """Imports make millions of objects and no garbage, so the collector is told to look less often."""
    gc.set_threshold(500_000)


def leave(status: int) -> NoReturn:
    """All files are closed by now. Python would go on to free every object, which takes seconds."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


@contextmanager
def parsing_ahead(parser: str, texts: Sequence[str]) -> Iterator[None]:
    """While the model loads, another process puts these texts' trees in the cache.

    If it fails, they are parsed here as usual, and the user is told why.
    """
    if not 0 < len(texts) <= FEW:
        yield
        return
    command = [sys.executable, "-P", "-c", "from sagelib.cli.startup import _parse; _parse()"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        try:
            with suppress(OSError), child.stdin as pipe:  # type: ignore[union-attr]
                pipe.write(json.dumps([parser, list(texts)]).encode())
            yield
        except BaseException:
            child.kill()
            raise


def _parse() -> NoReturn:
    gc.disable()
    name, texts = json.load(sys.stdin)
    if (parser := Parser.named(name)).scheme == "spacy":
        sys.modules["torch"] = None  # type: ignore[assignment]  # spaCy imports it where it can, and does not use it
    parser.parse(texts)
    leave(0)
