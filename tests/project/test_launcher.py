"""workbook.py, with the programs that it starts recorded instead of run; and the copying of notebooks."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import nbformat
import nbformat.sign
import pytest

import workbook
from sagelib import paths
from sagelib.cli.notebooks import copy_notebooks
from sagelib.cli.resources import FIRST


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Returns the status and the commands run. Those that start with `failing` fail."""
    for name in ("requirements.txt", "pyproject.toml"):
        shutil.copy(workbook.ROOT / name, tmp_path)
    monkeypatch.setattr(workbook, "ROOT", tmp_path)
    monkeypatch.setattr(workbook, "allows_long_paths", lambda: True)

    def run(*arguments, failing=()):
        commands = []

        def record(command, **_):
            commands.append(" ".join(command[2:]))
            if command[2] == "venv":
                python = workbook.Environment(current=False).python
                python.parent.mkdir(parents=True)
                python.touch()
            if command[2:4] == ["pip", "install"] and (folder := workbook.ROOT / ".venv").exists():
                (folder := folder / "Lib" / "site-packages").mkdir(parents=True, exist_ok=True)
                (folder / "_sagelib.pth").write_bytes(str(workbook.ROOT).encode())  # as hatchling does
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


def test_the_first_start_fetches_little_and_a_pack_everything(launch):
    assert f"sagelib fetch {' '.join(FIRST)}" in launch("setup")[1]
    assert "sagelib fetch" in launch("pack", "usb")[1]


def test_a_socks_proxy_is_named_when_pip_fails(launch, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    with pytest.raises(SystemExit, match="ALL_PROXY names a SOCKS proxy"):
        launch(failing="pip install")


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


def test_the_grader_is_installed_only_for_those_who_mark(launch, tmp_path):
    assert "nbgrader" not in " ".join(launch()[1])
    status, (*_, install, run) = launch("grade", "week1", str(tmp_path / "作业"), failing="pip show")
    assert (status, install.split()[-1], run) == (0, workbook.GRADER, f"tools.grade grade week1 {tmp_path / '作业'}")
    assert programs(launch("assign", "out")[1]) == ["pip", "tools.grade"]


@pytest.mark.parametrize(
    "words", ["grade week1", "pack", "pack a b", "pack --no-browser", "html site", "setup --full", "serve"]
)
def test_other_words_are_refused(launch, words):
    with pytest.raises(SystemExit, match="2"):
        launch(*words.split())


def pretend(monkeypatch, system, machine, build="", macos="", glibc="2.36"):
    monkeypatch.setattr(workbook, "sys", SimpleNamespace(**vars(sys) | {"platform": system}))
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, (), machine))
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", glibc))
    monkeypatch.setattr(sysconfig, "get_platform", lambda: build)


@pytest.mark.parametrize(
    ("computer", "message"),
    [
        (("darwin", "x86_64", "", "15.1"), "Intel Macs"),
        (("darwin", "arm64", "", "11.7"), "macOS 12"),
        (("win32", "ARM64", "win-arm64"), "x64"),
        (("win32", "AMD64", "win32"), "32-bit"),
        (("linux", "x86_64", "", "", "2.17"), "glibc 2.28"),
    ],
)
def test_a_computer_with_no_wheels_is_told_so_before_anything_is_made(launch, monkeypatch, tmp_path, computer, message):
    pretend(monkeypatch, *computer)
    with pytest.raises(SystemExit, match=message):
        launch("setup")
    assert not (tmp_path / ".venv").exists()
    assert launch("setup", "--current-env")[0] == 0


def test_python_3_14_1_is_refused(launch, monkeypatch):
    monkeypatch.setattr(workbook, "sys", SimpleNamespace(**vars(sys) | {"version_info": (3, 14, 1)}))
    with pytest.raises(SystemExit, match="a later 3"):
        launch("setup")


@pytest.mark.parametrize(
    ("computer", "version"),
    [
        (("darwin", "arm64", "", "13.6"), "2.11.0"),
        (("darwin", "arm64", "", "14.0"), "2.13.0"),
        (("win32", "ARM64", "win-amd64"), "2.13.0"),
    ],
)
def test_each_computer_gets_a_torch_that_exists(launch, monkeypatch, computer, version):
    pretend(monkeypatch, *computer)
    assert f" torch=={version} " in launch("setup")[1][1]


def test_windows_is_told_of_a_long_path_and_of_a_cpu_only_torch(launch, monkeypatch, tmp_path, capsys):
    pretend(monkeypatch, "win32", "AMD64", "win-amd64")
    monkeypatch.setattr(workbook, "allows_long_paths", lambda: False)
    monkeypatch.setattr(workbook, "LONGEST_ROOT", len(str(tmp_path)) - 1)
    with pytest.raises(SystemExit, match="shorter path"):
        launch("setup")
    monkeypatch.setattr(workbook, "LONGEST_ROOT", len(str(tmp_path)))
    monkeypatch.setattr(shutil, "which", lambda name: name)
    assert launch("setup")[0] == 0
    assert "CPU-only" in capsys.readouterr().err


def test_a_chinese_folder_is_found_whatever_encoding_python_reads_the_path_file_in(launch, monkeypatch, tmp_path):
    (root := tmp_path / "隐喻课").mkdir()
    for name in ("requirements.txt", "pyproject.toml"):
        shutil.copy(tmp_path / name, root)
    (root / "found_here.py").touch()
    monkeypatch.setattr(workbook, "ROOT", root)
    launch("setup")
    monkeypatch.undo()
    (file,) = root.rglob("*.pth")
    assert file.read_bytes().isascii()
    code = "import os, site, sys; site.addsitedir(sys.argv[1]); import found_here; print(os.environ['GOMP_SPINCOUNT'])"
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("GOMP_", "OMP_"))}
    said = subprocess.check_output([sys.executable, "-S", "-c", code, file.parent], env=clean)
    assert said.split() == [b"2000"]


def test_doctor_installs_and_fetches_nothing(launch):
    assert launch("doctor") == (1, [])
    launch("setup")
    assert launch("doctor") == (0, ["sagelib doctor"])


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
