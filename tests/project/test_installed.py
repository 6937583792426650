"""The workbook away from its checkout: installed as a package, and packed for a classroom."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder

from sagelib.runs import our_runs
from sagelib.settings import BERT
from tools import pack
from tools.run_notebooks import LESSONS, ROOT, SOLUTIONS, run


def python(*arguments, cwd, **options):
    return subprocess.check_output([sys.executable, *map(str, arguments)], cwd=cwd, encoding="utf-8", **options)


def wheel(folder):
    return next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))


def git_url(folder):
    """Of a new repository that holds the working tree, less what git ignores."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "config", "core.compression", "0"], check=True)
    git = ["git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email="]
    subprocess.run([*git, "add", "."], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "-q", "--no-gpg-sign", "-m", "test"], cwd=ROOT, check=True)
    return f"git+{folder.as_uri()}"


def installed(source, site):
    """Returns the content of each file of the package."""
    alone = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    python("-m", "pip", "install", *alone, "--target", site, source(site.with_suffix(".source")), cwd=site.parent)
    return {file.relative_to(site): file.read_bytes() for file in site.glob("sagelib/**/*") if file.is_file()}


def test_a_git_url_installs_what_the_wheel_does(tmp_path):
    ours, theirs = installed(wheel, tmp_path / "a"), installed(git_url, tmp_path / "b")
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == []
    assert Path("sagelib/__init__.py") in ours


def test_an_installed_package_gives_notebooks_that_run_and_trains_and_predicts(tmp_path, monkeypatch):
    site, home = tmp_path / "packages", tmp_path / "home"
    home.mkdir()
    installed(wheel, site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    code = """
import sagelib.cli, sagelib.runs
for command in ["notebooks mine", "train metaphor sample --epochs 1 --out m", "predict m sample:dev --output a.jsonl"]:
    assert sagelib.cli.main(command.split()) == 0
print(sagelib.__file__, len(sagelib.runs.our_runs("ccl2018")), *sagelib.storage.card.ready_models())
"""
    said = python("-c", code, cwd=home).strip()
    assert said == f"{site / 'sagelib' / '__init__.py'} {len(our_runs('ccl2018'))} histories prose ud"
    assert len(list(site.glob("sagelib/bundled/data/models/*/weights.safetensors"))) == 3
    assert (home / "a.jsonl").read_text("utf-8").count("p_literal") == 30
    notebooks = [path.relative_to(ROOT / "notebooks") for path in LESSONS + SOLUTIONS]
    copies = {path.relative_to(home / "mine") for path in home.glob("mine/**/[!.]*.*")}
    assert copies == {Path("checks.py"), Path("glossary.md"), *notebooks}
    assert "✓ 02.2" in nbformat.writes(run(home / "mine" / "solutions" / "02_dependency_trees.ipynb", home / "mine"))


def test_a_packed_copy_trains_on_what_it_carries(tmp_path):
    pack.pack(tmp_path / "usb")
    pack.pack(tmp_path / "usb")  # again, as on a second kind of computer
    student = Path(shutil.move(tmp_path / "usb", tmp_path / "学生"))
    assert not (student / "assignments").exists()  # they hold solutions and hidden tests
    bare = {name: value for name, value in os.environ.items() if name not in ("SAGELIB_MODELS", "SAGELIB_DATA")}
    bare["HF_HOME"] = str(tmp_path / "empty")
    python("-m", "sagelib", "train", "metaphor", "sample", "--epochs", 1, "--out", "m", cwd=student, env=bare)
    assert json.loads((student / "m" / "model.json").read_bytes())["settings"]["encoder"] == BERT


@pytest.mark.parametrize("target", ["mine", "mine/thesis.txt", ROOT, ROOT / "docs" / "copy"])
def test_packing_never_writes_among_other_files(tmp_path, target):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.txt").touch()
    with pytest.raises(SystemExit, match="choose"):
        pack.pack(tmp_path / target)
