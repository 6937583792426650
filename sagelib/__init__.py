"""The library under the SaGE workbook. What `__all__` lists is public; the rest may change."""

import os

from sagelib.syntax.conllu import read_conllu
from sagelib.syntax.parsers import parse
from sagelib.syntax.tree import Tree

__all__ = ["Tree", "parse", "read_conllu"]

# OpenMP's idle threads spin while they wait, and beside other programs that takes the time of those with work to do.
# Its runtimes read these once, as torch is imported: the first is GNU's (Linux), the second Intel's and LLVM's.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    os.environ.setdefault("KMP_BLOCKTIME", "0")
