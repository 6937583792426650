"""The shape of the library: which way its imports run, and what a newcomer is told to read."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name

import networkx as nx
import pytest
from folders import ROOT

TASKS, FRONTS = {"metaphor", "ner", "mapping"}, {"views", "cli", "__main__"}
DRAWING = {"matplotlib", "seaborn", "ipywidgets", "anywidget"}


def import_graph(root):
    """An edge for every import, even one inside a function or only for type checking."""
    files = {".".join(file.relative_to(root).with_suffix("").parts): file for file in root.glob("sagelib/**/*.py")}
    modules, graph = {name.removesuffix(".__init__") for name in files}, nx.DiGraph()
    for name, file in files.items():
        importer = name.removesuffix(".__init__")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                graph.add_edges_from((importer, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                inner = [f"{base}.{alias.name}" for alias in node.names]
                graph.add_edges_from((importer, each if each in modules else base) for each in inner)
    return graph


def folder(module):
    return ".".join(module.split(".")[:2])


def faults(graph):
    found = ["cycle: " + ", ".join(sorted(cycle)) for cycle in nx.simple_cycles(graph)]
    folders = nx.DiGraph((folder(a), folder(b)) for a, b in graph.edges if folder(a) != folder(b))
    found += [
        "folders: " + ", ".join(sorted(knot)) for knot in nx.strongly_connected_components(folders) if len(knot) > 1
    ]
    for importer, imported in graph.edges:
        here, (library, there) = f"{importer}.".split(".")[1], f"{imported}.".split(".")[:2]
        if library == "sagelib" and here != there:
            wrong = (there in {*TASKS, "verbs"} and here not in {*FRONTS, "verbs", ""}) or (
                there in FRONTS and here != "__main__"
            )
        else:
            wrong = library in DRAWING and here != "views"
        found += [f"{importer} imports {imported}"] * wrong
    return found


def test_imports_run_one_way_with_no_cycle():
    graph = import_graph(ROOT)
    assert graph.has_edge("sagelib.metaphor.train", "sagelib.training")
    assert faults(graph) == []


@pytest.mark.parametrize(
    ("file", "code", "fault"),
    [
        ("syntax/svg", "if False:\n    from .tree import Tree", "cycle: sagelib.syntax.svg, sagelib.syntax.tree"),
        ("syntax/svg", "from sagelib import ner", "sagelib.syntax.svg imports sagelib.ner"),
        ("metaphor/model", "def f():\n    import sagelib.ner", "sagelib.metaphor.model imports sagelib.ner"),
        ("ner/model", "from sagelib.cli import main", "sagelib.ner.model imports sagelib.cli"),
        ("formats/text", "import sagelib.syntax.tree", "folders: sagelib.formats, sagelib.syntax"),
        ("ner/model", "import sagelib.verbs.tasks", "sagelib.ner.model imports sagelib.verbs.tasks"),
        ("cli/doctor", "import matplotlib.pyplot", "sagelib.cli.doctor imports matplotlib.pyplot"),
    ],
)
def test_each_kind_of_wrong_import_is_found(tmp_path, file, code, fault):
    files = {"syntax/tree": "from sagelib.syntax import svg", "syntax/conllu": "import sagelib.formats.faults"}
    for name, content in (files | {"ner/__init__": "", file: code}).items():
        (path := tmp_path / "sagelib" / f"{name}.py").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8")
    assert faults(import_graph(tmp_path)) == [fault]


def test_a_tree_is_drawn_and_a_file_is_read_without_torch():
    code = """
import sys, sagelib, sagelib.cli
assert not {"pandas", "numpy"} & sys.modules.keys()
assert sagelib.parse("寒风啃着他的耳朵。", "spacy").to_svg()
assert sagelib.cli.main(["read", "ner", "sample"]) == 0
assert len(sagelib.mentions(sagelib.read("sample", "ner"))) > 100
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)


def test_the_top_of_the_package_has_few_modules():
    assert len(list(ROOT.glob("sagelib/*.py"))) <= 14


def test_the_reading_list_is_as_long_as_the_readme_says():
    section = (ROOT / "README.md").read_text("utf-8").partition("## Read the code")[2].partition("\n## ")[0]
    lines = sum((ROOT / file).read_bytes().count(b"\n") for file in re.findall(r"\((sagelib/.+?)\)", section))
    assert lines == pytest.approx(int(re.findall(r"about (\d+) lines", section)[0]), rel=0.1)


def test_the_tests_have_the_folders_of_the_package():
    def folders(top, pattern):
        return {file.parent.relative_to(top).as_posix() for file in top.rglob(pattern)}

    assert folders(ROOT / "tests", "test_*.py") == folders(ROOT / "sagelib", "*.py") | {"project"}
