"""workbook.py, with the programs that it starts recorded instead of run; and the copying of notebooks."""

import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import nbformat
import nbformat.sign
import pytest

import workbook
from sagelib import paths
from sagelib.cli.notebooks import copy_notebooks


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Returns the status and the commands run. Those that start with `failing` fail."""
    for name in ("requirements.txt", "pyproject.toml"):
        shutil.copy(workbook.ROOT / name, tmp_path)
    monkeypatch.setattr(workbook, "ROOT", tmp_path)

    def run(*arguments, failing=()):
        commands = []

        def record(command, **_):
            commands.append(" ".join(command[2:]))
            if command[2] == "venv":
                python = workbook.Environment(current=False).python
                python.parent.mkdir(parents=True)
                python.touch()
            return SimpleNamespace(returncode=int(commands[-1].startswith(failing)))

        monkeypatch.setattr(subprocess, "run", record)
        return workbook.main(list(arguments)), commands

    return run


def programs(commands):
    return [command.split()[0] for command in commands if command != "pip --version"]


def test_it_installs_once_and_again_when_the_requirements_change(launch, tmp_path):
    assert programs(launch()[1]) == ["venv", "pip", "sagelib", "sagelib", "jupyterlab"]
    assert programs(launch()[1]) == ["sagelib", "sagelib", "jupyterlab"]
    (tmp_path / "requirements.txt").write_text("torch==9", "utf-8")
    assert programs(launch("setup")[1]) == ["pip", "sagelib", "sagelib"]


def test_an_interrupted_install_is_finished(launch):
    with pytest.raises(SystemExit, match="PIP_INDEX_URL"):
        launch(failing="pip install")
    assert programs(launch("setup")[1]) == ["pip", "sagelib", "sagelib"]


def test_it_opens_though_downloads_fail(launch):
    status, commands = launch("--port", "8890", failing="sagelib fetch")
    assert status == 0
    assert commands[-1].startswith("jupyterlab --ip=127.0.0.1")
    assert commands[-1].endswith("--port 8890")


@pytest.mark.parametrize("user", [0, 1000])
def test_allow_root_is_passed_only_as_root_and_the_token_is_left_alone(launch, monkeypatch, user):
    monkeypatch.setattr("os.geteuid", lambda: user, raising=False)
    flags = [word.partition("=")[0] for word in launch()[1][-1].split() if word.startswith("--")]
    assert flags == ["--ip", "--ServerApp.root_dir", "--LabApp.default_url", *(["--allow-root"] if user == 0 else [])]


def test_a_named_torch_index_is_used_and_remembered(launch, tmp_path):
    _, (_, torch, rest, *_) = launch("setup", "--torch-index", "file:///wheels")
    assert torch.endswith("--index-url file:///wheels torch")
    assert "torch==" not in rest
    (tmp_path / "requirements.txt").write_text("torch==9", "utf-8")
    assert not [command for command in launch("setup")[1] if " torch" in command]


def test_the_current_environment_keeps_its_versions(launch, tmp_path):
    _, (install, *_) = launch("setup", "--current-env")
    assert install.endswith("--editable .[test]")
    assert "==" not in install
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize("failing", ["ruff check", "ruff format", "mypy", "pytest"])
def test_any_failed_check_fails_the_tests_and_nothing_is_fetched(launch, failing):
    status, commands = launch("test", failing=failing)
    assert (status, programs(commands)) == (1, ["venv", "pip", "ruff", "ruff", "mypy", "pytest"])


def test_a_packed_copy_installs_from_its_own_wheels_or_says_whom_they_are_for(launch, tmp_path):
    (tmp_path / "offline" / "wheels" / "win32-amd64-python3.9").mkdir(parents=True)
    with pytest.raises(SystemExit, match=f"win32-amd64-python3.9, and this computer is {workbook.KIND}"):
        launch("setup")
    (wheels := tmp_path / "offline" / "wheels" / workbook.KIND).mkdir()
    assert f"--no-index --find-links {wheels} " in launch("setup")[1][1]


def test_pack_and_html_run_their_tools_and_report_a_failure(launch, tmp_path):
    status, (*_, copy, wheels) = launch("pack", str(tmp_path / "class"))
    assert (status, copy) == (0, f"tools.pack {tmp_path / 'class'}")
    assert f"--wheel-dir {tmp_path / 'class' / 'offline' / 'wheels' / workbook.KIND} " in wheels
    assert launch("pack", "class", failing="tools.pack")[0] == launch("html", failing="tools.build_site")[0] == 1


@pytest.mark.parametrize("words", ["pack", "pack a b", "pack --no-browser", "html site", "setup --full", "serve"])
def test_other_words_are_refused(launch, words):
    with pytest.raises(SystemExit, match="2"):
        launch(*words.split())


def test_an_unsupported_python_is_refused_in_one_line():
    code = "import runpy, sys; sys.version_info = (3, 9, 1); runpy.run_path(sys.argv[1])"
    result = subprocess.run([sys.executable, "-c", code, workbook.__file__], capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "needs Python 3.11" in result.stderr


def test_only_untouched_notebooks_are_brought_up_to_date(tmp_path, monkeypatch):
    originals, work = tmp_path / "originals", tmp_path / "work"
    originals.mkdir()
    monkeypatch.setattr(paths, "bundled", lambda _: originals)

    def write(path, words):
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(words)]), path)

    def release(version):
        for name in ("a", "b", "c"):
            write(originals / f"{name}.ipynb", version)
        copy_notebooks(work)
        return [nbformat.read(path, 4).cells[0].source for path in sorted(work.glob("*.ipynb"))]

    assert release("one") == ["one", "one", "one"]
    assert nbformat.sign.NotebookNotary().check_signature(nbformat.read(work / "a.ipynb", 4))
    write(work / "b.ipynb", "mine")
    Path(work, "c.ipynb").unlink()
    assert release("two") == ["two", "mine", "two"]
    (work / ".copied.json").write_text("damaged", "utf-8")
    assert release("three") == ["two", "mine", "two"]
