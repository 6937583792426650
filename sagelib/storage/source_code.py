"""What a Python function says, in a form that ignores its comments, its location and the version of Python."""

import ast
import bisect
import dis
import functools
import linecache
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Any

from sagelib.errors import UserError

Definition = ast.FunctionDef | ast.Lambda

IGNORED_FIELDS = {"annotation", "returns", "type_comment", "kind", "ctx"}
# These depend on whether a function was compiled with its whole file or, as in a notebook, alone.
IGNORED_INSTRUCTIONS = {"NOP", "PUSH_NULL", "EXTENDED_ARG"}
CHANGING_METHODS = {"append", "extend", "update"}


def meaning(function: FunctionType) -> Any:
    """Its parameters and its syntax tree, as JSON. With no source, its bytecode, which depends on Python's version."""
    definition, code = _definition(function), function.__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    if definition is None:
        return [parameters, _instructions(code)]
    return [parameters, _plain(definition.body), _plain(getattr(definition, "decorator_list", []))]


def outside_values(function: FunctionType) -> dict[str, Any]:
    """The global variables that it reads, and those of the function that made it."""
    instructions = (each for code in _nested(function.__code__) for each in dis.get_instructions(code))
    names = {each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    values = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return values | {name: cell.cell_contents for name, cell in cells if name != "__class__"}


def attribute_names(function: FunctionType) -> set[str]:
    return {name for code in _nested(function.__code__) for name in code.co_names}


def written_names(function: FunctionType) -> set[str]:
    """The outside variables that it changes, and as `.name` the attributes that it may change on a class."""
    targets: list[ast.AST] = []
    names: set[str] = set()
    for node in ast.walk(_definition(function) or ast.Pass()):
        match node:
            case ast.Global() | ast.Nonlocal():
                names.update(node.names)
            case ast.Subscript(ctx=ast.Store()):
                targets.append(node.value)
            case ast.Attribute(ctx=ast.Store()) if _is_outside(ast.unparse(node.value), function):
                targets += [node, node.value]
            case ast.Attribute() if node.attr in CHANGING_METHODS:
                targets.append(node.value)
    names |= {node.id for node in targets if isinstance(node, ast.Name)} & outside_values(function).keys()
    return names | {f".{node.attr}" for node in targets if isinstance(node, ast.Attribute)}


def _is_outside(owner: str, function: FunctionType) -> bool:
    return owner in (*outside_values(function), "cls", "type(self)", "self.__class__")


def _definition(function: FunctionType) -> Definition | None:
    """The source that compiles to the code that is running. A file may hold other code by now."""
    code, space = function.__code__, function.__globals__
    for file in (code.co_filename, space.get("__file__") or ""):
        linecache.checkcache(file)
        if (key := _key(code)) in (known := _definitions("".join(linecache.getlines(file)))):
            return known[key]
    if type(space.get("__loader__")) is SourceFileLoader and code.co_filename == space.get("__file__"):
        raise UserError(
            f"{code.co_filename} has changed since it was imported, and the old {code.co_qualname} is still running. "
            "Restart the kernel to use the new code."
        )
    return None


@functools.lru_cache(64)
def _definitions(source: str) -> dict[str, Definition | None]:
    """By their bytecode. Lambdas that share a line cannot be told apart, and have None."""
    try:
        tree = ast.parse(source)
        module = compile(tree, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError:
        return {}
    nodes: dict[tuple[str, int], Definition | None] = {}
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            first = [*getattr(node, "decorator_list", []), node][0]
            place = getattr(node, "name", "<lambda>"), first.lineno
            nodes[place] = None if place in nodes else node
    return {_key(code): nodes.get((code.co_name, code.co_firstlineno)) for code in _nested(module)}


def _key(code: CodeType) -> str:
    return repr((code.co_name, _instructions(code)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@functools.lru_cache(1024)
def _instructions(code: CodeType) -> list[tuple[str, Any]]:
    kept = [each for each in dis.get_instructions(code) if each.opname not in IGNORED_INSTRUCTIONS]
    offsets = [each.offset for each in kept]

    def argument(each: dis.Instruction) -> Any:
        if each.opcode in dis.hasjrel:
            return bisect.bisect_left(offsets, each.argval)
        if isinstance(each.argval, CodeType):
            return _instructions(each.argval)
        return sorted(map(repr, each.argval)) if isinstance(each.argval, frozenset) else repr(each.argval)

    return [(each.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument(each)) for each in kept]


def _plain(node: Any) -> Any:
    """Without docstrings and annotations. Empty fields are left out, since new versions of Python add some."""
    match node:
        case list():
            return [_plain(item) for item in node if not _says_nothing(item)]
        case ast.AnnAssign(value=ast.expr() as value):
            return _plain(ast.Assign([node.target], value))
        case ast.AST():
            fields = ((name, value) for name, value in ast.iter_fields(node) if name not in IGNORED_FIELDS)
            return [type(node).__name__, {name: _plain(value) for name, value in fields if value not in (None, [])}]
    return ascii(node)


def _says_nothing(node: Any) -> bool:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            return True
    return False
