"""The download code, against a server on loopback."""

import hashlib
import logging
import os
import socket
import subprocess
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from sagelib import hub
from sagelib.cli import resources
from sagelib.corpora import public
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
    monkeypatch.setitem(downloads.RETRIES, "backoff_max", 0)
    downloads._session.cache_clear()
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
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UserError, match="could not be downloaded"):
        downloads.download(f"http://127.0.0.1:{silent.getsockname()[1]}/file", tmp_path / "file", "")


def test_a_busy_server_is_waited_for_as_long_as_it_asks(mirror, monkeypatch):
    mirror.refusals, waits = [429, 503, 429], []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    TOY.fetch()
    assert (TOY.faulty(), waits) == ([], [7, 7, 7])


def test_a_server_that_stays_busy_is_given_up_on_and_the_next_try_goes_on_from_there(mirror, monkeypatch):
    monkeypatch.setitem(vars(TOY), "files", TOY.files | {"c.txt": TOY.files["a/b.txt"]})
    monkeypatch.setattr("urllib3.util.retry.time.sleep", lambda _: None)
    (mirror.file.parents[1] / "c.txt").write_bytes(CONTENT)
    TOY.folder.mkdir()
    (TOY.folder / "c.txt").write_bytes(CONTENT)
    mirror.refusals = [429] * 9
    with pytest.raises(UserError, match="answered 429"):
        TOY.fetch()
    TOY.fetch()
    assert mirror.asked == ["/owner/toy/abc/a/b.txt"]


def test_a_corpus_is_fetched_when_first_needed_and_a_changed_file_is_left(mirror, monkeypatch, caplog):
    monkeypatch.setitem(public.CORPORA, "toy", TOY)
    assert (public.available("toy"), mirror.asked) == ("sample", [])
    monkeypatch.delenv("SAGELIB_OFFLINE")
    assert (public.available("toy"), TOY.faulty()) == ("toy", [])
    (TOY.folder / "a/b.txt").write_bytes(b"edited")
    with pytest.raises(UserError, match="was changed"):
        TOY.checked_folder()
    assert public.available("ccl2018") == "sample"
    assert "answered 404" in caplog.text


@pytest.fixture
def socks_proxy(mirror, monkeypatch):
    """A SOCKS 5 proxy on loopback that serves one request, and passes it to the mirror whatever host it names."""

    def serve():
        with listener.accept()[0] as client, socket.create_connection(mirror.server_address) as server:
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                client.recv(999)
                client.sendall(answer)
            server.sendall(client.recv(9999))
            client.sendall(server.makefile("rb").read())

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}", threading.Thread(target=serve, daemon=True)


def test_a_socks_proxy_works_or_is_named(socks_proxy, monkeypatch):
    address, thread = socks_proxy
    monkeypatch.setenv("ALL_PROXY", f"socks://me:secret@{address}")
    with pytest.raises(UserError, match=f"ALL_PROXY names a SOCKS proxy, {address}; write it as socks5h://") as error:
        TOY.fetch()
    assert "secret" not in str(error.value)
    monkeypatch.setenv("ALL_PROXY", f"socks5h://{address}")
    thread.start()
    TOY.fetch()
    thread.join(5)
    assert (TOY.faulty(), thread.is_alive()) == ([], False)


@pytest.mark.parametrize("etag", ["ce013625030ba8dba906f756967f9e9ca394464a", hashlib.sha256(b"hello\n").hexdigest()])
def test_a_hub_file_with_another_hash_is_discarded(etag, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda *_, **__: SimpleNamespace(etag=etag))
    (file := tmp_path / "vocab.txt").write_bytes(b"hello\n")
    hub._check_hash("owner/name", tmp_path, Path(file.name))
    file.write_bytes(b"hallo\n")
    with pytest.raises(ValueError, match="expected hash"):
        hub._check_hash("owner/name", tmp_path, Path(file.name))
    assert not file.exists()


def test_one_failure_does_not_stop_the_rest_and_terms_are_shown(mirror, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "sagelib")
    monkeypatch.setitem(resources.RESOURCES, "toy", resources._corpus(TOY))
    assert not resources.fetch(["ccl2018", "toy"])
    assert not TOY.missing()
    assert "NOT HERE" in caplog.text
    assert "labelled by its authors; terms: no commercial use" in caplog.text


def test_spacys_model_comes_from_its_makers_first_if_it_has_their_hash(mirror, monkeypatch):
    with zipfile.ZipFile(mirror.folder / "model.whl", "w") as wheel:
        wheel.writestr(f"zh_core_web_md/{spacy_parser.DEFAULT_MODEL}/config.cfg", "makers")
    monkeypatch.setattr("shutil.which", lambda _: None)
    with pytest.raises(UserError, match="expected hash"):
        spacy_parser.fetch()
    monkeypatch.setattr(spacy_parser, "SHA256", hashlib.sha256((mirror.folder / "model.whl").read_bytes()).hexdigest())
    monkeypatch.delenv("SAGELIB_OFFLINE")
    spacy_parser.locate(spacy_parser.DEFAULT_MODEL)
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
