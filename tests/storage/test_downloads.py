"""The download code, against a server on loopback."""

import hashlib
import logging
import socket
import subprocess
import zipfile
from pathlib import Path

import pytest

from sagelib import hub
from sagelib.cli import resources
from sagelib.corpora.corpus import Corpus
from sagelib.errors import UserError
from sagelib.storage import downloads
from sagelib.syntax import spacy_parser

CONTENT = "寒风啃着他的耳朵\r\n".encode()
TOY = Corpus("toy", "owner/toy", "abc", "its authors", "no commercial use", "nothing")
vars(TOY)["files"] = {"a/b.txt": hashlib.sha256(CONTENT).hexdigest()}


@pytest.fixture
def mirror(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SAGELIB_MIRROR", server.url)
    monkeypatch.setenv("SAGELIB_DATA", str(tmp_path))
    monkeypatch.setenv("SAGELIB_MODELS", str(tmp_path))
    monkeypatch.setattr(spacy_parser, "URL", f"{server.url}/model.whl")
    monkeypatch.setattr(spacy_parser, "PACKAGE", "not_installed")
    server.file = server.folder / "owner/toy/abc/a/b.txt"
    server.file.parent.mkdir(parents=True)
    server.file.write_bytes(CONTENT)
    return server


def test_a_corpus_is_fetched_once_and_again_if_it_changes(mirror):
    TOY.fetch()
    TOY.fetch()
    assert mirror.asked == ["/owner/toy/abc/a/b.txt"]
    (TOY.folder / "a/b.txt").write_bytes(b"edited")
    with pytest.raises(UserError, match="was changed"):
        TOY.checked_folder()
    TOY.fetch()
    assert (TOY.checked_folder() / "a/b.txt").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda mirror: mirror.file.write_bytes(b"other"), "expected hash"),
        (lambda mirror: mirror.file.unlink(), "answered 404"),
        (lambda mirror: setattr(mirror, "cut", True), "could not be downloaded"),
    ],
)
def test_a_bad_download_leaves_nothing_and_names_the_remedy(mirror, tmp_path, spoil, message):
    spoil(mirror)
    with pytest.raises(UserError, match=f"{message}.*SAGELIB_MIRROR.*or copy"):
        TOY.fetch()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_silent_server_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UserError, match="Timeout"):
        downloads.download(f"http://127.0.0.1:{silent.getsockname()[1]}/file", tmp_path / "file")


def test_one_failure_does_not_stop_the_rest_and_terms_are_shown(mirror, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "sagelib")
    monkeypatch.setitem(resources.RESOURCES, "toy", resources._corpus(TOY))
    assert not resources.fetch(["ccl2018", "toy"])
    assert TOY.is_present()
    assert "NOT HERE" in caplog.text
    assert "labelled by its authors; terms: no commercial use" in caplog.text


def test_spacys_model_comes_from_its_makers_first(mirror):
    with zipfile.ZipFile(mirror.folder / "model.whl", "w") as wheel:
        wheel.writestr(f"zh_core_web_md/{spacy_parser.DEFAULT_MODEL}/config.cfg", "makers")
    spacy_parser.fetch()
    assert (spacy_parser.find() / "config.cfg").read_bytes() == b"makers"


@pytest.mark.parametrize("tool", ["micromamba", "mamba", "conda"])
def test_spacys_model_comes_from_conda_forge_next(mirror, monkeypatch, tool):
    def conda(command, **_):
        assert (command[0], command[command.index("--channel") + 1]) == (tool, "conda-forge")
        folder = Path(command[command.index("--prefix") + 1], "lib", spacy_parser.DEFAULT_MODEL)
        folder.mkdir(parents=True)
        (folder / "config.cfg").write_bytes(b"conda")

    monkeypatch.setattr("shutil.which", lambda name: name if name == tool else None)
    monkeypatch.setattr(subprocess, "run", conda)
    spacy_parser.fetch()
    assert (spacy_parser.find() / "config.cfg").read_bytes() == b"conda"


def test_with_neither_source_both_are_named(mirror, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: None)
    with pytest.raises(UserError, match=r"answered 404.*no conda program.*copy its folder"):
        spacy_parser.fetch()


def test_a_hub_download_cut_off_before_the_weights_is_not_a_model(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository, commit = tmp_path / "models--owner--name", "a" * 40
    for file, content in {"refs/main": commit, f"snapshots/{commit}/config.json": "{}"}.items():
        (repository / file).parent.mkdir(parents=True)
        (repository / file).write_text(content, "utf-8")
    assert hub.find("owner/name") is None
    (repository / "snapshots" / commit / "model.safetensors").touch()
    assert hub.find("owner/name") == repository / "snapshots" / commit
