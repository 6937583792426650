import dataclasses

import pandas as pd
import pytest
import tiny
import torch

from sagelib.encoder import Encoder
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.metaphor import PROBABILITIES
from sagelib.metaphor import train as train_module
from sagelib.metaphor.corpus import with_trees
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.presets import preset
from sagelib.metaphor.train import load_or_train, train
from sagelib.settings import Settings
from sagelib.training import fit

CPU = Hardware.choose("cpu", "fp32")


def fit_one_weight(scores):
    """Train with these dev scores, raising any that is an exception. Returns history, weight, and each epoch's."""
    model, seen = torch.nn.Linear(1, 1, bias=False), []

    def dev_score():
        seen.append(model.weight.item())
        if not isinstance(score := scores[len(seen) - 1], float):
            raise score
        return score

    settings = Settings(epochs=len(scores), batch_size=2, learning_rate=0.1)
    history = fit(model, range(5), lambda _: model.weight.sum(), dev_score, settings, CPU)
    return history, model.weight.item(), seen


def test_the_best_epoch_is_kept():
    history, weight, seen = fit_one_weight([0.2, 0.9, 0.5])
    assert [row["dev_score"] for row in history] == [0.2, 0.9, 0.5]
    assert seen[0] > weight == seen[1] > seen[2]


def test_ctrl_c_keeps_the_best_so_far(caplog):
    history, weight, seen = fit_one_weight([0.9, 0.2, KeyboardInterrupt, 1.0])
    assert (len(history), weight) == (2, seen[0])
    assert "Interrupted in epoch 3" in caplog.text
    with pytest.raises(KeyboardInterrupt):
        fit_one_weight([KeyboardInterrupt])


def test_buffers_come_from_the_best_epoch_too():
    model, scores, means = torch.nn.BatchNorm1d(1), iter([0.2, 0.9, 0.5]), []

    def dev_score():
        means.append(model.running_mean.item())
        return next(scores)

    fit(model, [1.0, 3.0], lambda batch: model(torch.tensor(batch)[:, None]).sum(), dev_score, Settings(), CPU)
    assert means[0] < model.running_mean.item() == means[1] < means[2]
    assert model.num_batches_tracked == 2


def test_a_loss_that_is_not_a_number_stops_the_run():
    model = torch.nn.Linear(1, 1)
    with pytest.raises(UserError, match="learning_rate"):
        fit(model, [0], lambda _: model.weight.sum() * torch.nan, lambda: 0.0, Settings(), CPU)


def test_the_model_can_overfit_32_sentences(sample, hardware, tmp_path):
    rows = sample.sample(32, random_state=0)
    rows["label"] = rows["label"].sample(frac=1, random_state=0).to_numpy()  # nothing to learn but the rows themselves
    corpus = pd.concat([rows.assign(split="train"), rows.assign(split="dev")])
    detector = train(corpus, preset("full", epochs=30, learning_rate=3e-3, feed_forward=32), hardware)
    detector.save(tmp_path / "model")
    assert list(Detector.load(tmp_path / "model", CPU).predict(rows)["predicted"]) == list(rows["label"])


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_the_loop_learns_in_half_precision(sample, precision):
    settings = preset("full", epochs=10, learning_rate=3e-3, feed_forward=32)
    detector = train(sample[::4], settings, Hardware.choose(precision=precision))
    assert detector.history["train_loss"].iloc[-1] < 0.9 * detector.history["train_loss"].iloc[0]
    assert {weight.dtype for weight in detector.parameters()} == {torch.float32}


@pytest.mark.parametrize(
    ("name", "architecture"),
    [
        ("quick", "bert"),
        ("quick", "xlnet"),
        ("full", "bert"),
        ("no-syntax", "bert"),
        ("encoder-only", "xlnet"),
        ("encoder-plus-syntax", "ernie"),
        ("paper", "electra"),
    ],
)
def test_each_preset_trains_and_reloads_to_the_same_probabilities(sample, tmp_path, tiny_ltp, name, architecture):
    encoder = tiny.encoder(tmp_path / "encoder", architecture)
    parser = {"parser": f"ltp:{tiny_ltp}"} if name == "paper" else {}
    detector = train(sample[::3], preset(name, encoder=str(encoder), epochs=1, **parser))
    untouched = Encoder(str(encoder))
    assert (detector.encoder.fingerprint == untouched.fingerprint) == (name == "quick")
    detector.save(tmp_path / "model")
    if name != "quick":
        encoder.rename(tmp_path / "gone")
    assert {file.suffix for file in (tmp_path / "model").rglob("*.*")} == {".json", ".safetensors"}
    assert (tmp_path / "model" / "encoder").exists() == (name != "quick")
    pd.testing.assert_frame_equal(
        Detector.load(tmp_path / "model").predict(sample), detector.predict(sample), check_exact=True
    )


def test_the_seed_decides_the_model_and_test_labels_do_not(sample):
    def probabilities(corpus, seed):
        return train(corpus, preset("quick", epochs=1, seed=seed), CPU).predict(sample[:9])[PROBABILITIES]

    first = probabilities(sample, 0)
    assert first.equals(probabilities(sample.assign(label=sample["label"].mask(sample["split"] == "test", "noun")), 0))
    assert not first.equals(probabilities(sample, 1))


def test_a_run_is_reused_only_if_all_that_made_it_is_the_same(sample, tmp_path, monkeypatch):
    corpus, fits = with_trees(sample[::7].reset_index(drop=True)), []
    encoder = tiny.encoder(tmp_path / "encoder")
    settings = preset("quick", epochs=2, encoder=str(encoder))

    def counted(stop=None):
        """The rehearsal has an encoder that is not frozen, and does not count."""
        return lambda *args: (fits.append(1) or fit(*args)[:stop]) if args[4].frozen else fit(*args)

    monkeypatch.setattr(train_module, "fit", counted())

    def trains(corpus, settings=settings):
        fits.clear()
        load_or_train(corpus, settings, runs=tmp_path / "runs")
        return bool(fits)

    assert [trains(corpus), trains(corpus)] == [True, False]
    tree = corpus["tree"][0]
    edited = dataclasses.replace(tree, relations=("dep", *tree.relations[1:]))
    assert trains(corpus.assign(tree=[edited, *corpus["tree"][1:]]))
    assert trains(corpus.assign(label=["verb", *corpus["label"][1:]]))
    assert trains(corpus[1:])
    assert trains(corpus, dataclasses.replace(settings, dropout=0.2))
    tiny.encoder(encoder, seed=1)
    with monkeypatch.context() as patch:
        patch.setattr(train_module, "fit", counted(1))  # as after Ctrl-C
        with pytest.raises(KeyboardInterrupt):
            trains(corpus)
    assert [trains(corpus), trains(corpus)] == [True, False]


@pytest.mark.parametrize(
    "allocate",
    [lambda *_: torch.empty(2**60, dtype=torch.uint8), lambda *_: bytearray(2**60)],
    ids=["torch", "python"],
)
def test_running_out_of_memory_says_what_to_lower(sample, monkeypatch, allocate):
    monkeypatch.setattr(Detector, "forward", allocate)
    with pytest.raises(UserError, match=r"Out of memory. Lower batch_size"):
        train(sample, preset("full"))


@pytest.mark.parametrize(
    ("rows", "message"), [(slice(0, 50), "two classes, and these have literal"), (slice(0, 300, 150), "two classes")]
)
def test_data_that_cannot_train_a_model(sample, rows, message):
    with pytest.raises(UserError, match=message):
        train(sample[rows], preset("quick"))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"epochs": 0}, "at least 1"), ({"dropout": torch.nan}, "from 0 to 1"), ({"epoch": 2}, "no setting 'epoch'")],
)
def test_bad_settings(change, message):
    with pytest.raises(UserError, match=message):
        preset("full", **change)


def test_a_preset_never_swaps_its_parser_or_encoder(sample, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UserError, match="electra-base-discriminator"):
        train(sample, preset("paper", parser="spacy"))
    with pytest.raises(UserError, match="LTP/small"):
        train(sample, preset("full", parser="ltp"))


@pytest.mark.parametrize(("capability", "precision"), [((9, 0), "bf16"), ((7, 5), "fp16")])
def test_a_gpu_is_chosen_with_its_native_precision(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr("sagelib.hardware.fault_of", lambda _: "")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert Hardware.choose() == Hardware(torch.device("cuda:0"), precision)


@pytest.mark.parametrize(("native", "precision"), [(True, "bf16"), (False, "fp32")])
def test_a_cpu_gets_bf16_only_where_it_is_native(monkeypatch, native, precision):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert Hardware.choose("cpu").precision == precision
