"""How a model's code differs from the stock code, so that changed code is never taken for it.

The code is a set of *parts*: the classes, methods, functions and constants that the model's class leads to. Each is
written as its name and a hash. `stock_code.json`, which `tools/record_code.py` makes, lists the stock parts.
"""

import dataclasses
import enum
import functools
import json
import sys
from collections.abc import Iterable
from pathlib import Path, PurePath
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch

from sagelib.storage import source_code
from sagelib.storage.files import digest

RECORD = Path(__file__).with_name("stock_code.json")
LIBRARIES = {"torch", "numpy", *sys.stdlib_module_names}  # wherever they are installed
CONSTANTS = (type(None), int, float, complex, str, bytes, range, slice, enum.Enum, PurePath, torch.dtype)


def changes(roots: Iterable[Any]) -> list[str]:
    """The parts that these classes and functions lead to, less those that are stock. Empty for the stock model."""
    record = json.loads(RECORD.read_bytes())
    return sorted(Code(roots, record["plumbing"]).parts() - set(record["parts"]))


def names(parts: Iterable[str]) -> list[str]:
    return sorted({part.rpartition(" ")[0] for part in parts})


class Code:
    """A walk from some classes and functions to all that they use. It stops at libraries.

    Args:
        roots: where to start. The first one's package is never taken for a library, even if it is installed as one.
        plumbing: the modules of sagelib that count as a library.
    """

    def __init__(self, roots: Iterable[Any], plumbing: Iterable[str]) -> None:
        roots = list(roots)
        self._plumbing, self._own = set(plumbing), {"sagelib", roots[0].__module__.partition(".")[0]}
        self._code: set[str] = set()
        self._data: list[tuple[str, Any]] = []
        self._written: set[str] = set()
        self._seen: set[tuple[str, int]] = set()
        for root in roots:
            self._describe(getattr(root, "__name__", "forward"), root)

    def parts(self) -> set[str]:
        """A variable that the code writes to, such as a counter or a log, is no part of it."""
        for name, value in self._data:  # which grows, if a value holds functions
            if "".join(name.rpartition(".")[1:]) not in self._written:  # `variable`, or `.attribute`
                self._add(name, self._describe(name, value))
        return self._code

    def _add(self, name: str, description: Any) -> None:
        self._code.add(f"{name} {digest(description)}")

    def _is_library(self, space: dict[str, Any]) -> bool:
        module, file = space.get("__name__") or "", space.get("__file__") or ""
        package = module.partition(".")[0]
        installed = package in LIBRARIES or "site-packages" in file or "dist-packages" in file
        return module in self._plumbing or (installed and package not in self._own)

    def _use(self, name: str, value: Any) -> Any:
        """Data becomes a part under its variable's name, so that a message can point to it."""
        if callable(value) or isinstance(value, ModuleType | property | classmethod | functools.cached_property):
            return self._describe(name, value)
        if self._is_new(f"{name} =", value):
            self._data.append((name, value))
        return None

    def _is_new(self, name: str, value: Any) -> bool:
        new = (name, id(value)) not in self._seen
        self._seen.add((name, id(value)))
        return new

    def _describe(self, name: str, value: Any) -> Any:
        """As JSON. A function or a class of the model's own is described in a part, and only named here."""
        match value:
            case np.ndarray() | np.generic() | torch.Tensor():
                return digest(repr(value.tolist()))
            case _ if isinstance(value, CONSTANTS):
                return ascii(value)
            case type():
                return self._class(value)
            case FunctionType() if not self._is_library(value.__globals__):
                return self._function(name, value)
            case ModuleType():
                return value.__name__ if self._is_library(vars(value)) else None
            case list() | tuple():
                return [self._describe(f"{name}[{n}]", item) for n, item in enumerate(value)]
            case dict():
                return [[ascii(key), self._describe(f"{name}[{key!a}]", item)] for key, item in value.items()]
            case set() | frozenset():
                return sorted(map(ascii, value))
            case functools.partial() | functools.partialmethod():
                return self._describe(name, [value.func, value.args, value.keywords])
            case property():
                return self._describe(name, value.fget)
            case functools.cached_property():
                return self._describe(name, value.func)
            case MethodType():
                return self._describe(name, value.__func__)
            case torch.nn.Module():
                return [self._class(type(module)) + module.extra_repr() for module in value.modules()]
            case _ if hasattr(value, "__wrapped__"):  # by a decorator
                return self._describe(name, value.__wrapped__)
            case _ if isinstance(value, SimpleNamespace) or dataclasses.is_dataclass(value):
                return [self._class(type(value)), self._describe(name, getattr(value, "__dict__", {}))]
        return getattr(value, "__name__", None) or self._class(type(value))

    def _class(self, kind: type) -> str:
        module = sys.modules.get(kind.__module__)
        if not (module and self._is_library(vars(module))) and self._is_new("class", kind):
            self._add(kind.__name__, [self._class(base) for base in kind.__bases__])
            for name, member in vars(kind).items():
                if not _made_by_python(kind, name, member):
                    label = f"{kind.__name__}.{name}"
                    if (description := self._use(label, member)) is not None:
                        self._add(label, description)
        return kind.__name__

    def _function(self, name: str, function: FunctionType) -> None:
        if not self._is_new(name, function):
            return
        values = source_code.outside_values(function)
        for alias, module in list(values.items()):
            if isinstance(module, ModuleType) and not self._is_library(vars(module)):  # as in `my_layers.pool(x)`
                used = source_code.attribute_names(function) & vars(module).keys()
                values |= {f"{alias}.{attribute}": vars(module)[attribute] for attribute in used}
        self._written |= source_code.written_names(function)
        used_values = {variable: self._use(variable, value) for variable, value in sorted(values.items())}
        defaults = self._describe(f"{name}'s defaults", [function.__defaults__, function.__kwdefaults__])
        self._add(name, [source_code.meaning(function), used_values, defaults])


def _made_by_python(kind: type, name: str, member: Any) -> bool:
    """What Python adds to a class, a named tuple or a dataclass. It differs from one version to the next."""
    if issubclass(kind, tuple) and name in ("_make", "_replace", "_asdict", *getattr(kind, "_fields", ())):
        return True
    if not name.startswith("__"):
        return False
    generated = issubclass(kind, tuple) or (
        dataclasses.is_dataclass(kind) and name not in ("__call__", "__post_init__")
    )
    return generated or name.startswith("__annotate") or not callable(member)
