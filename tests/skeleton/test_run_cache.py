"""Stopping a run, and going on."""

import json
import logging
import shutil
from contextlib import contextmanager

import nbformat
import pytest
import torch
from nbclient.exceptions import CellExecutionError
from variants import WordsOnly

from sagelib.cli import main
from sagelib.errors import Stopped, UserError
from sagelib.hardware import Hardware
from sagelib.metaphor import corpus, presets, train
from sagelib.ner import corpus as ner_corpus
from sagelib.ner import presets as ner_presets
from sagelib.ner import train as ner_train
from tools.run_notebooks import run

ROWS = corpus.read("sample")[::5]


@contextmanager
def stopping(epochs):
    """Ctrl-C, one step after this many more epochs. Dropout and the optimizer have moved on by then."""
    backward, evaluate, done = torch.Tensor.backward, torch.nn.Module.eval, {"epochs": 0, "steps": 0}

    def counted_backward(loss):
        if logging.root.manager.disable:  # as it is during the rehearsal
            return backward(loss)
        if done["epochs"] == epochs and done["steps"]:
            raise KeyboardInterrupt
        done["steps"] += 1
        backward(loss)

    def counted_eval(model):
        done.update(epochs=done["epochs"] + bool(done["steps"]), steps=0)
        return evaluate(model)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.Tensor, "backward", counted_backward)
        patch.setattr(torch.nn.Module, "eval", counted_eval)
        yield done


def epochs_in(folder):
    return len(json.loads((folder / "model.json").read_bytes())["history"])


def assert_same(model, other):
    assert model.history.drop(columns="seconds").equals(other.history.drop(columns="seconds"))
    weights = ({name: x for name, x in each.state_dict().items() if "pooler" not in name} for each in (model, other))
    torch.testing.assert_close(*weights, atol=0, rtol=0)  # the pooler is unused, and starts at random


@pytest.mark.parametrize(
    ("task", "rows", "settings", "precision", "options"),
    [
        (train, ROWS, presets.preset("quick", epochs=6), "fp32", {"architecture": WordsOnly}),
        (train, ROWS, presets.preset("full", epochs=6, feed_forward=8), "fp16", {}),
        (ner_train, ner_corpus.read("sample")[:50], ner_presets.preset("quick", lstm=8, min_steps=0), "fp32", {}),
    ],
    ids=["a variant", "fine-tuned", "entities"],
)
def test_a_run_stopped_twice_equals_one_never_stopped(task, rows, settings, precision, options, tmp_path, caplog):
    hardware = Hardware.choose("cpu", precision)
    for more, stored in [(3, 3), (1, 4)]:
        with stopping(more), pytest.raises(Stopped, match=f"after epoch {stored} of 6"):
            task.load_or_train(rows, settings, hardware, tmp_path, **options)
        folder, checkpoint = sorted(tmp_path.iterdir())
        assert (epochs_in(folder), checkpoint.suffix) == (stored, ".sagelib-checkpoint")
    with stopping(-1) as done:
        resumed = task.load_or_train(rows, settings, hardware, tmp_path, **options)
    assert (done["epochs"], list(tmp_path.iterdir())) == (2, [folder])
    assert "Resuming after epoch 4" in caplog.text
    assert_same(resumed, task.train(rows, settings, hardware, **options))


def test_both_models_of_best_resume(tmp_path):
    settings, cpu = presets.preset("best", epochs=2, feed_forward=8), Hardware.choose("cpu")
    for more in (1, 2):  # in the partner's second epoch, and then in the main model's
        with stopping(more), pytest.raises(Stopped):
            train.load_or_train(ROWS, settings, cpu, tmp_path)
    with stopping(-1) as done:
        resumed = train.load_or_train(ROWS, settings, cpu, tmp_path)
    assert done["epochs"] == 1
    assert_same(resumed, train.train(ROWS, settings, cpu))


@pytest.mark.parametrize(("spoil", "message"), [("delete", "has no checkpoint"), ("cut", "is damaged")])
def test_a_run_that_must_start_again_says_so_and_keeps_its_better_model(tmp_path, caplog, spoil, message):
    arguments = ROWS, presets.preset("quick", epochs=6), None, tmp_path
    with stopping(3), pytest.raises(Stopped):
        train.load_or_train(*arguments)
    folder, checkpoints = sorted(tmp_path.iterdir())
    if spoil == "delete":
        shutil.rmtree(checkpoints)
    for file in checkpoints.glob("*"):
        file.write_bytes(file.read_bytes()[:9000])
    with stopping(1), pytest.raises(Stopped):
        train.load_or_train(*arguments)
    assert (epochs_in(folder), message in caplog.text) == (3, True)


def test_the_command_resumes_its_own_run_only_and_never_replaces_its_finished_model(tmp_path, capsys):
    folder = tmp_path / "模型"

    def command(more, *flags):
        with stopping(more):
            status = main(["train", "metaphor", "sample", "--epochs", "3", "--out", str(folder), *flags])
        return status, epochs_in(folder), "Resuming" in capsys.readouterr().err

    assert command(2, "--seed", "1") == (130, 2, False)
    assert command(1) == (130, 1, False)
    assert command(-1) == (0, 3, True)
    assert list(tmp_path.iterdir()) == [folder]
    assert command(1) == (130, 3, False)
    assert command(1, "--seed", "2") == (130, 3, False)
    assert epochs_in(tmp_path / "模型.sagelib-checkpoint" / "model") == 1
    assert command(-1, "--seed", "2") == (0, 3, True)


def test_a_model_that_a_run_started_from_is_never_lost(saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "model")
    weights, command = (saved / "weights.safetensors").read_bytes(), ["train", "metaphor", "sample"]
    command += ["--from", str(folder), "--out", str(folder)]
    with stopping(1):
        assert main(command) == 130
    assert (folder / "weights.safetensors").read_bytes() == weights
    assert main(command) == 0
    assert (folder / "weights.safetensors").read_bytes() != weights
    assert (tmp_path / "model-before" / "weights.safetensors").read_bytes() == weights


def test_a_stopped_model_is_not_saved_over_a_finished_one(saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "model")
    with stopping(1):
        model = train.train(ROWS, presets.preset("quick"))
    with pytest.raises(UserError, match="holds a finished model"):
        model.save(folder)
    assert epochs_in(folder) == 2


def test_a_checkpoint_of_other_code_is_not_resumed(tmp_path, monkeypatch, caplog):
    command = ["train", "metaphor", "sample", "--out", str(tmp_path / "model")]
    with stopping(1):
        assert main(command) == 130
    monkeypatch.setattr(train, "label_loss", lambda logits, labels: logits.square().mean())
    assert (main(command), "Resuming" in caplog.text) == (0, False)


def test_training_goes_on_where_no_checkpoint_can_be_saved(tmp_path, caplog):
    (tmp_path / "m.sagelib-checkpoint").touch()
    assert main(["train", "metaphor", "sample", "--epochs", "1", "--out", str(tmp_path / "m")]) == 0
    assert "No checkpoint of this epoch could be saved" in caplog.text


def test_stopping_a_notebook_stops_it_with_one_line(tmp_path):
    code = """import logging, signal
from sagelib.metaphor import corpus, presets, train
log = logging.getLogger("sagelib.training")
log.setLevel("INFO")
log.addFilter(lambda record: record.getMessage().startswith("Epoch 2") and signal.raise_signal(signal.SIGINT))
train.load_or_train(corpus.read("sample"), presets.preset("quick"))"""
    cells = [nbformat.v4.new_code_cell(cell) for cell in (code, "open('later', 'w')")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "a.ipynb")
    with pytest.raises(CellExecutionError) as stopped:
        run(tmp_path / "a.ipynb", tmp_path)
    assert stopped.value.traceback.strip().partition("-" * 18 + "\n\n\n")[2] == stopped.value.evalue
    assert stopped.value.evalue.startswith("Stopped after epoch 2 of 3.")
    assert ([epochs_in(card.parent) for card in tmp_path.glob("runs/*/model.json")], (tmp_path / "later").exists()) == (
        [2],
        False,
    )
