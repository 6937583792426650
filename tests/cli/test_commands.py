import json
import os
import re
import signal
import subprocess
import sys

import pytest
import torch
from folders import TESTS
from sklearn.metrics import f1_score

from sagelib.cli import doctor, main
from sagelib.metaphor import LABELS
from sagelib.metaphor.detector import Detector

INPUTS = TESTS / "inputs"


@pytest.fixture
def sagelib(capsys):
    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return capsys.readouterr()

    return run


def lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def test_search_gives_a_line_for_each_match_and_uses_the_trees_of_its_source(sagelib, tmp_path):
    rows = ["1 风 _ NOUN _ _ 2 nsubj _ _", "2 啃 _ VERB _ _ 0 root _ _", "3 耳朵 _ NOUN _ _ 2 obj _ _"]
    (source := tmp_path / "trees.conllu").write_text("\n".join(rows).replace(" ", "\t"), "utf-8")
    found = lines(sagelib("search", "pattern { e: V -> X }", source, "--parser", "ltp:absent").out)
    assert [(row["text"], row["X"], row["e"]) for row in found] == [
        ("风啃耳朵", "风", "nsubj"),
        ("风啃耳朵", "耳朵", "obj"),
    ]
    assert lines(sagelib("search", "verb with object", source).out)[0]["matched"] == {"verb": 2, "object": 3}
    assert not sagelib("search", "A 像 B", source).out
    for ending, part, count in [(".csv", "风啃耳朵", 2), (".conllu", "风啃耳朵", 1), (".tex", "\\deproot", 1)]:
        sagelib("search", "pattern { V -> X }", source, "--output", output := tmp_path / f"found{ending}")
        assert output.read_text("utf-8").count(part) == count
    sagelib("parse", source, "--output", output := tmp_path / "parsed.tex")
    assert r"{2}{3}{obj}" in output.read_text("utf-8")


def test_search_checks_its_query_and_its_output_before_it_reads(sagelib):
    assert "line 1, column 14" in sagelib("search", "pattern { V [lemma=吃] }", "absent.txt", status=1).err
    assert "cannot be written as .pdf" in sagelib("search", "把", "absent.txt", "--output", "x.pdf", status=1).err


def test_from_a_source_to_a_score(sagelib, tmp_path):
    trees, model = tmp_path / "树.conllu", tmp_path / "模型"
    assert not sagelib("parse", "sample", "--output", trees).out
    trained = sagelib("train", "metaphor", trees, "--preset", "quick", "--out", model, "--seed", 3, "--epochs", 2)
    assert not trained.out
    assert "210 sentences, with 30 for dev" in trained.err
    assert Detector.load(model).settings.seed == 3

    gold, predicted = (
        lines(sagelib("read", "metaphor", "sample:test").out),
        lines(sagelib("predict", model, "sample:test").out),
    )
    assert [{name: row[name] for name in gold[0]} for row in predicted] == gold
    for row in predicted:
        assert row["predicted"] == max(LABELS, key=lambda label: row[f"p_{label}"])
        assert row["p_literal"] + row["p_verb"] + row["p_noun"] == pytest.approx(1)
    (scores,) = lines(sagelib("evaluate", model, "sample").out)
    expected = f1_score([row["label"] for row in gold], [row["predicted"] for row in predicted], average="macro")
    assert (scores["sentences"], scores["macro_f1"]) == (60, pytest.approx(expected))
    assert scores["macro_f1_interval"][0] < expected < scores["macro_f1_interval"][1]


def test_from_an_entity_file_to_a_score(sagelib, tmp_path):
    mine, model = tmp_path / "mine.jsonl", tmp_path / "model"
    sagelib("read", "ner", "sample:train", "--output", mine)
    assert (
        "97 sentences, with 12 for dev"
        in sagelib("train", "ner", mine, "--out", model, "--lstm", 32, "--learning-rate", 0.01).err
    )
    sagelib("predict", model, mine, "--output", tmp_path / "found.jsonl")
    gold, found = (
        {
            (n, *entity.values())
            for n, row in enumerate(lines(sagelib("read", "ner", *file).out))
            for entity in row["entities"]
        }
        for file in ([mine], [tmp_path / "found.jsonl", "--label-column", "predicted"])
    )
    (scores,) = lines(sagelib("evaluate", model, mine, "--learned").out)
    assert 0.3 < scores["f1"] == pytest.approx(2 * len(gold & found) / (len(gold) + len(found)))
    assert "uses no parser" in sagelib("predict", model, mine, "--parser", "ltp", status=1).err


def test_results_are_utf8_whatever_the_console():
    command = [sys.executable, "-m", "sagelib", "read", "metaphor", INPUTS / "metaphor" / "unlabelled.txt"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert output.decode("utf-8").startswith('{"text": "时间是一条不回头的河。", "label": null')


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("read metaphor nowhere.txt", "neither a file nor a corpus"),
        ("read metaphor sample --output TMP", "is a folder"),
        ("parse sample --parser stanza", "no parser 'stanza'"),
        ("parse TEXT --output TEXT", "would replace the source"),
        ("train metaphor sample --out TMP", "not a model"),
        ("train metaphor sample --out new --batch-size 0", "batch_size must be at least 1"),
        ("train metaphor sample --out new --device cuda:99", "no device"),
        ("train metaphor TEXT --out new", "none of the sentences has a label"),
        ("train ner TEXT --out new", "none of the sentences has a label"),
        ("train ner sample --out new --size 63", "must be even"),
        ("predict TMP sample", "not a saved model"),
        ("evaluate MODEL TEXT", "none of the sentences has a label"),
        ("fetch cll2018", "nothing to fetch named"),
    ],
)
def test_a_mistake_gets_one_message(sagelib, saved, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("寒风啃着他的耳朵。", "utf-8")
    names = {"TMP": tmp_path, "MODEL": saved, "TEXT": tmp_path / "a.txt"}
    result = sagelib(*(names.get(word, word) for word in command.split()), status=1)
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert message in result.err


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_saves_the_best_model_so_far(tmp_path):
    code = "import signal, runpy; signal.signal(signal.SIGINT, signal.default_int_handler); runpy.run_module('sagelib')"
    command = [sys.executable, "-c", code, "train", "metaphor", "sample", "--epochs", "999", "--out", tmp_path / "m"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        next(line for line in process.stderr if "Epoch 2 of" in line)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert (process.returncode, "Traceback" in rest) == (130, False)
    assert 2 <= len(Detector.load(tmp_path / "m").history) < 999


def test_doctor_says_what_is_here_and_how_to_get_the_rest(sagelib):
    report = sagelib("doctor").out
    assert "ok   encoder files" in report
    assert "FIX  ccl2018 files" in report
    assert "Run `sagelib fetch ccl2018`" in report
    assert re.search("ok +cmre files +not here yet", report)


def test_doctor_notices_a_gpu_beside_a_cpu_only_torch(sagelib, monkeypatch):
    monkeypatch.setattr(doctor, "_nvidia_gpu", lambda: "RTX 3080")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    report = sagelib("doctor").out
    assert "RTX 3080, but this torch is a CPU-only build" in report
    assert "--torch-index" in report
