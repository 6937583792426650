"""The library under the SaGE workbook.

model = sagelib.load("prose")
found = model.predict(sagelib.read("essay.docx"))
sagelib.write(found, "essay.html")
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sagelib.syntax.conllu import read_conllu
from sagelib.syntax.parsers import parse
from sagelib.syntax.tree import Tree

if TYPE_CHECKING:
    from sagelib.verbs.models import evaluate, load, train
    from sagelib.verbs.reading import read, search
    from sagelib.verbs.writing import mentions, write

__all__ = ["Tree", "evaluate", "load", "mentions", "parse", "read", "read_conllu", "search", "train", "write"]

_VERBS = {"reading": ("read", "search"), "models": ("load", "train", "evaluate"), "writing": ("write", "mentions")}


def __getattr__(name: str) -> Any:
    """Import a verb when it is first used, since pandas and torch take seconds to load."""
    for module, verbs in _VERBS.items():
        if name in verbs:
            return getattr(import_module(f"sagelib.verbs.{module}"), name)
    raise AttributeError(f"module 'sagelib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# OpenMP's idle threads spin while they wait, and beside other programs that takes the time of those with work to do.
# Its runtimes read these once, as torch is imported: the first is GNU's (Linux), the second Intel's and LLVM's.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    os.environ.setdefault("KMP_BLOCKTIME", "0")
