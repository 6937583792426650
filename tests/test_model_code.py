"""Which changes of code count as changes."""

import importlib
import json
import linecache
import sys
from itertools import count

import pytest

from sagelib.errors import UserError
from sagelib.metaphor import model
from sagelib.storage.model_code import RECORD, changes, names
from tools.record_code import current_record

CELLS = count()
CODE = """
import functools, torch
from sagelib.metaphor.model import SaGE
SCALE, OPTIONS, calls, seen = 2, {"heads": 4}, 0, []
POOLS = {"max": lambda x: x.amax(0), "min": lambda x: x.amin(0)}
pool = POOLS["max"]

def squash(x, power=1):
    return torch.tanh(x) ** power

def make(depth):
    class Mine(SaGE):
        width, act, steps = 3, functools.partial(torch.clamp, min=0), 0

        @property
        def twice(self):
            return 2 * self.width

        def forward(self, E, sentences, graphs):
            global calls
            calls += 1
            seen.append(E)
            Mine.steps += 1
            self.depth = depth
            self.syntax.depth, self.syntax.width = depth, self.width
            if OPTIONS["heads"]:
                E = E + 1
                E = pool(squash(E)) * SCALE
            return torch.cat([E, E])
    return Mine

Mine = make(5)
"""


def in_a_cell(code, keep_source=True):
    """As IPython runs a cell: the source is in `linecache`, and in no file."""
    file, space = f"<cell {next(CELLS)}>", {"__name__": "cells"}
    if keep_source:
        linecache.cache[file] = (len(code), None, code.splitlines(True), file)
    exec(compile(code, file, "exec"), space)
    return space


def parts(code, **options):
    return set(changes([in_a_cell(code, **options)["Mine"]]))


def test_the_record_is_of_the_stock_code():
    assert json.loads(RECORD.read_bytes()) == current_record(), "see tools/record_code.py"


@pytest.mark.parametrize("keep_source", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("E + 1", "E + 2", "Mine.forward"),
        ("                E = pool", "            E = pool", "Mine.forward"),
        ("torch.tanh", "torch.sigmoid", "squash"),
        ("power=1", "power=3", "squash"),
        ("= 2, {", "= 3, {", "SCALE"),
        ('"heads": 4', '"heads": 8', "OPTIONS"),
        ('POOLS["max"]', 'POOLS["min"]', "pool"),
        ("make(5)", "make(6)", "depth"),
        ("= 3, functools", "= 4, functools", "Mine.width"),
        ("min=0", "min=1", "Mine.act"),
        ("2 * self", "3 * self", "Mine.twice"),
    ],
)
def test_a_change_is_found_and_named(old, new, named, keep_source):
    before, after = (parts(code, keep_source=keep_source) for code in (CODE, CODE.replace(old, new)))
    assert names(before ^ after) == [named]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def make", "# a comment\n\n\ndef make"),
        ("global calls", '"""A docstring."""\n            global calls  # and a comment'),
        ("(x, power=1):", "(\n    x: torch.Tensor,\n    power: int = 1,\n) -> torch.Tensor:"),
        ("self.depth = depth", "self.depth: int = (depth)"),
        ('OPTIONS["heads"]', "OPTIONS['heads']"),
        ("Mine = make(5)", "Mine = make(5); calls = Mine.steps = 9; seen.append(1); unused = 7"),
    ],
)
def test_comments_layout_and_counters_are_no_change(old, new):
    assert old in CODE
    assert parts(CODE) == parts(CODE.replace(old, new))


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Writes a module, and imports it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(name, code):
        (tmp_path / f"{name}.py").write_text(code, "utf-8")
        importlib.invalidate_caches()
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
        return importlib.import_module(name)

    return write


def test_a_class_is_the_same_in_a_file_and_in_a_cell(written):
    assert set(changes([written("mine", CODE).Mine])) == parts(CODE)


def test_a_helper_in_another_file_is_followed(written):
    found = []
    for body in ("x", "-x"):
        written("helpers", f"def flip(x): return {body}")
        found.append(parts("import helpers\nclass Mine:\n    def forward(self, x): return helpers.flip(x)"))
    assert names(found[0] ^ found[1]) == ["helpers.flip"]


def test_a_file_edited_after_its_import_asks_for_a_restart(written, tmp_path):
    mine = written("mine", CODE).Mine
    before = changes([mine])
    (tmp_path / "mine.py").write_text("# moved down\n" + CODE, "utf-8")
    assert changes([mine]) == before
    (tmp_path / "mine.py").write_text(CODE.replace("E + 1", "E + 10"), "utf-8")
    with pytest.raises(UserError, match=r"mine.py has changed .*Mine.forward is still running. Restart"):
        changes([mine])


def test_an_edited_copy_of_the_stock_file_differs_only_where_it_was_edited(written):
    source = "".join(linecache.getlines(model.__file__))
    assert changes([written("commented", source.replace("  # (", "  # equation (")).SaGE]) == []
    edited = written("edited", source.replace("(x.dtype)).relu()", "(x.dtype)).tanh()"))
    assert names(changes([edited.SaGE])) == ["GCNLayer.forward"]
