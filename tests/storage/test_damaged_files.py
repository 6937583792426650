"""Kills, full disks, damage and files that ask for code to be run. Failed downloads are in test_downloads.py."""

import errno
import json
import multiprocessing
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import torch

from sagelib import paths
from sagelib.encoder import Encoder
from sagelib.encoder.states import frozen_states
from sagelib.errors import UserError
from sagelib.export import write_table
from sagelib.hardware import Hardware
from sagelib.metaphor.detector import Detector
from sagelib.notes import Note, Notes
from sagelib.settings import BERT
from sagelib.syntax import parse_cache
from sagelib.syntax.edits import EditedTrees, with_root
from sagelib.syntax.parsers import Parser, parse

WIND = "寒风啃着他的耳朵。"
posix = pytest.mark.skipif(os.name == "nt", reason="needs fork, signals and resource limits")


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def in_a_child(work):
    """The exit code of a forked process, which may die or change its limits without harm to this one."""
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    return process.exitcode


@posix
@pytest.mark.parametrize(
    "moment", ["sagelib.skeleton.saving.write_json", "pathlib.Path.rename", "pathlib.Path.replace"]
)
def test_a_kill_during_a_save_leaves_the_old_model(saved, tmp_path, moment):
    """Once the weights are written; before the old folder is moved aside; and before the new one takes its place."""
    folder, replace = shutil.copytree(saved, tmp_path / "model"), Path.replace
    model = Detector.load(folder, Hardware.choose("cpu"))
    model.history = model.history.assign(dev_score=0.0)

    def die(*arguments):
        if moment.endswith("replace") and not arguments[0].is_dir():
            return replace(*arguments)
        os.kill(os.getpid(), 9)

    def save():
        pytest.MonkeyPatch().setattr(moment, die)
        model.save(folder)

    assert in_a_child(save) == -9
    assert folder.exists() == (not moment.endswith("replace"))
    assert Detector.load(folder).history["dev_score"].all()
    assert contents(folder) == contents(saved)


@posix
@pytest.mark.parametrize("what", ["model", "notes", "trees", "table"])
def test_a_disk_that_fills_gets_a_message_and_loses_nothing(saved, tmp_path, what):
    """A limit on the size of files makes a write fail part of the way through, as a full disk does."""
    import resource

    model, tree = Detector.load(saved, Hardware.choose("cpu")), parse(WIND)
    save = {
        "model": lambda _: model.save(tmp_path / "model"),
        "notes": lambda n: Notes(tmp_path / "notes.json").save(WIND, Note("cue", str(n))),
        "trees": lambda n: EditedTrees(tmp_path).save(with_root(tree, n)),
        "table": lambda n: write_table(pd.DataFrame({"text": [WIND * 9 * n]}), tmp_path / "a.csv"),
    }[what]
    save(1)
    before = contents(tmp_path)

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))
        with pytest.raises(UserError, match=f"{tmp_path.name}.*could not be saved.*{os.strerror(errno.EFBIG)}"):
            save(3)

    assert in_a_child(fill) == 0
    assert contents(tmp_path) == before


def states_of(texts):
    encoder = Encoder(BERT)
    return torch.cat(frozen_states(encoder, encoder.tokenize(texts), Hardware.choose("cpu", "fp32")))


@pytest.mark.parametrize("spoil", [lambda data: data[: len(data) // 2], lambda _: b"", lambda _: b"not tensors" * 9])
def test_damaged_states_are_computed_again(spoil):
    states = states_of([WIND]).clone()
    (file,) = paths.cache().glob("states/*")
    whole = file.read_bytes()
    file.write_bytes(spoil(whole))
    assert states_of([WIND]).equal(states)
    assert file.read_bytes() == whole


def test_a_damaged_tree_in_the_cache_is_parsed_again(tiny_spacy):
    parser = Parser.named(f"spacy:{tiny_spacy}")
    trees = parser.parse([WIND])
    with closing(sqlite3.connect(paths.cache() / "trees.sqlite")) as database, database:
        database.execute("UPDATE trees SET conllu = replace(conllu, char(9), ' ')")
    assert parser.parse([WIND]) == trees


def fill_caches(texts, parser):
    return Parser.named(parser).parse(texts), states_of(texts).tolist()


@posix
def test_two_kernels_fill_one_cache(sample, tiny_spacy, monkeypatch):
    texts, parser = list(sample["text"][:150]), f"spacy:{tiny_spacy}"
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as kernels:
        one, other = kernels.map(fill_caches, [texts] * 2, [parser] * 2)
    monkeypatch.setattr(parse_cache, "store", lambda *_: pytest.fail("a tree was not in the cache"))
    monkeypatch.setattr(Encoder, "forward", lambda *_: pytest.fail("the states were not in the cache"))
    assert one == other == fill_caches(texts, parser)


class Trap:
    """Unpickling this makes a folder."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def test_pickled_code_among_the_weights_is_not_run(tiny_models, tiny_ltp, tmp_path):
    encoder, ltp = shutil.copytree(tiny_models / BERT, tmp_path / "bert"), shutil.copytree(tiny_ltp, tmp_path / "ltp")
    (encoder / "model.safetensors").unlink()
    for folder in (encoder, ltp):
        torch.save({"weight": Trap(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="more than numbers"):
        Encoder(str(encoder))
    with pytest.raises(UserError, match="not a whole LTP"):
        parse(WIND, f"ltp:{ltp}")
    assert not (tmp_path / "ran").exists()
    pickle.loads(pickle.dumps(Trap(tmp_path / "ran")))
    assert (tmp_path / "ran").exists()


def test_an_encoders_own_code_is_not_run(tiny_models, tmp_path):
    folder = shutil.copytree(tiny_models / BERT, tmp_path / "bert")
    (folder / "own.py").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})", "utf-8")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config), "utf-8")
    with pytest.raises(UserError, match="custom code"):
        Encoder(str(folder))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("target", ["os.mkdir", "torch.nn.parallel.distributed.os.mkdir", "torch.nn.Nothing"])
def test_ltps_config_can_name_only_layers(tiny_ltp, tmp_path, target):
    folder = shutil.copytree(tiny_ltp, tmp_path / "ltp")
    config = json.loads((folder / "config.json").read_bytes())
    config["model"]["backbone"] = {"_ltp_target_": target, "path": str(tmp_path / "ran")}
    (folder / "config.json").write_text(json.dumps(config), "utf-8")
    with pytest.raises(UserError, match=f"asks to run {target}"):
        parse(WIND, f"ltp:{folder}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.full("spacy", "encoder")
def test_training_and_predicting_unpickle_no_object(tmp_path):
    (tmp_path / "a.txt").write_text("城市慢慢睁开了眼睛。", "utf-8")
    code = """
import pickle, sys, torch, transformers, spacy
from sagelib.cli import main
found = []
sys.addaudithook(lambda event, what: event == "pickle.find_class" and found.append(what))
assert main("train metaphor sample --out model --epochs 1 --encoder-layers 1 --parser spacy".split()) == 0
assert main("predict model a.txt".split()) == 0
assert found == [], found
pickle.loads(pickle.dumps(len))
assert found
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
