"""The task `syntax` through the verbs and the command, and the ready model on a grammar class's sentences."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

import sagelib
from sagelib.cli import main
from sagelib.encoder import Encoder, states
from sagelib.errors import UserError
from sagelib.pointer.script import simplified
from sagelib.syntax.conllu import to_conllu
from sagelib.syntax.edits import EditedTrees, with_relation
from sagelib.syntax.scores import compared

AWKWARD = ["他用 iPhone 15拍了２０张照片……", "\u3000“好！”", "風", "a\u200bb  c", "𠮷野家在哪里？"]


def test_words_that_are_already_cut_stay_as_they_are(tiny_ud, tmp_path, capsys):
    words = ("南京市", "长江大桥", "New York", "在", "12", "34")
    tree = sagelib.parse(list(words), f"ud:{tiny_ud}")
    assert (tree.words, tree.text) == (words, "南京市长江大桥New York在12 34")
    (tmp_path / "cut.txt").write_text("南京市 长江大桥\u3000很 长。\n", "utf-8")
    assert main(["predict", str(tiny_ud), str(tmp_path / "cut.txt"), "--segmented"]) == 0
    assert json.loads(capsys.readouterr().out)["predicted"]["words"] == ["南京市", "长江大桥", "很", "长。"]
    assert main(["parse", str(tmp_path / "cut.txt"), "--segmented", "--parser", f"ud:{tiny_ud}"]) == 0
    assert "2\t长江大桥\t" in capsys.readouterr().out
    with pytest.raises(UserError, match="only the parser ud"):
        sagelib.parse(["风", "吹"], "spacy")
    with pytest.raises(UserError, match="blank"):
        sagelib.parse(["风", " "], f"ud:{tiny_ud}")


@pytest.mark.parametrize(
    ("bias", "words"), [(-99, ("他用iPhone15", "拍照")), (99, ("他", "用", "iPhone", "15", "拍", "照"))]
)
def test_a_space_always_ends_a_word_and_nothing_cuts_a_number_or_a_latin_word(tiny_ud, bias, words):
    model = sagelib.load(tiny_ud)
    torch.nn.init.constant_(model.layers.end.bias, bias)
    assert model.steps("他用iPhone15 拍照").tree.words == words


def test_both_scripts_get_the_same_tree(tiny_ud):
    old, new = sagelib.load(tiny_ud).predict(["寒風啃著他的頭髮。", simplified("寒風啃著他的頭髮。")])["predicted"]
    assert (old.spans, old.heads, old.relations, old.tags) == (new.spans, new.heads, new.relations, new.tags)
    assert "".join(old.words) == "寒風啃著他的頭髮。"


def test_the_steps_are_probabilities_behind_the_same_tree(tiny_ud):
    model = sagelib.load(tiny_ud)
    tree, ends, arcs = model.steps("寒风啃着他的耳朵。")
    assert tree == model.predict(tree.text)["predicted"][0]
    assert [end - 1 for _, end in tree.spans[:-1]] == [at for at, p in enumerate(ends[:-1]) if p > 0.5]
    assert (list(arcs.index), arcs.sum(axis=1).tolist()) == (list(tree.words), pytest.approx([1] * len(arcs), abs=1e-3))


@pytest.mark.parametrize("ids", [[None] * 5, [*"abcde"], [*"aabcd"], ["a b", "c/d", *"efg"]])
def test_its_files_meet_level_2_of_uds_validator(tiny_ud, tmp_path, ids):
    lines = [
        json.dumps({"text": text} | ({"id": name} if name else {})) for text, name in zip(AWKWARD, ids, strict=True)
    ]
    (source := tmp_path / "texts.jsonl").write_text("\n".join(lines), "utf-8")
    files = [str(tmp_path / name) for name in ("parsed.conllu", "predicted.conllu")]
    assert main(["parse", str(source), "--parser", f"ud:{tiny_ud}", "--output", files[0]]) == 0
    assert main(["predict", str(tiny_ud), str(source), "--output", files[1]]) == 0
    assert sagelib.read_conllu(files[0]) == sagelib.read_conllu(files[1])
    for file in files:
        subprocess.run([sys.executable, "-m", "udtools.cli", "--lang", "zh", "--level", "2", file], check=True)


@pytest.mark.parametrize("ending", [".jsonl", ".xlsx", ".csv", ".conllu"])
def test_a_treebank_is_written_and_read_again_whole(tmp_path, ending):
    rows = sagelib.read("sample:test", "syntax")
    sagelib.write(rows, tmp_path / f"trees{ending}")
    assert list(sagelib.read(tmp_path / f"trees{ending}", "syntax")["tree"]) == list(rows["tree"])


def test_predictions_stand_beside_the_sources_trees_and_take_their_place_in_conllu(tiny_ud, tmp_path):
    rows = sagelib.read("sample:test", "syntax")
    found = sagelib.load(tiny_ud).predict(rows)
    sagelib.write(found, tmp_path / "found.conllu")
    assert sagelib.read_conllu(tmp_path / "found.conllu") == list(found["predicted"]) != list(found["tree"])
    assert list(found["tree"]) == list(rows["tree"])


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"words": ["风"]}, "list of tags"),
        ({"words": ["风"], "tags": ["X"], "heads": ["0"], "relations": ["root"]}, "list of heads, of whole numbers"),
        ({"words": ["雨"], "tags": ["X"], "heads": [0], "relations": ["root"]}, "word 1 is"),
    ],
)
def test_a_faulty_tree_in_json_is_refused(tmp_path, tree, message):
    (tmp_path / "trees.jsonl").write_text(json.dumps({"text": "风", "tree": tree}), "utf-8")
    with pytest.raises(UserError, match=message):
        sagelib.read(tmp_path / "trees.jsonl", "syntax")


def test_it_learns_edited_trees_with_a_new_relation(tiny_ud, tmp_path, monkeypatch):
    monkeypatch.setattr("sagelib.syntax.train.REPLAYED", 30)
    edits, texts = EditedTrees(tmp_path), ["寒风啃着耳朵。", "他走了。"]
    for tree in sagelib.load(tiny_ud).predict(texts)["predicted"]:
        edits.save(with_relation(tree, 1 + bool(tree.heads[0] == 0), "obl:mine"))
    rows = sagelib.read(edits.path("ud"), "syntax")
    model = sagelib.train("syntax", rows, start=tiny_ud, out=tmp_path / "mine", learning_rate=0.02)
    assert model.relations == [*sagelib.load(tiny_ud).relations, "obl:mine"]
    assert [sagelib.parse(text, f"ud:{tmp_path / 'mine'}") for text in texts] == list(rows["tree"])


@pytest.mark.parametrize("scheme", ["spacy", None])
def test_trees_of_another_scheme_are_not_learned_from(tmp_path, scheme):
    trees = sagelib.read("sample", parser="spacy")["tree"][:20]
    (tmp_path / "trees.conllu").write_text("".join(to_conllu(replace(tree, scheme=scheme)) for tree in trees), "utf-8")
    with pytest.raises(UserError, match="learns Universal Dependencies"):
        sagelib.train("syntax", tmp_path / "trees.conllu", runs=tmp_path)


def test_sage_takes_the_states_that_its_parser_computed_and_gets_the_same(tiny_ud, monkeypatch):
    model, texts = sagelib.load(tiny_ud), ["寒风啃着他的耳朵。", "他走了。"]
    ids, asked, forward = model.encoder.tokenize(texts), [], Encoder.forward
    with torch.no_grad(), model.hardware.autocast():
        expected = model.encoder(ids)
    monkeypatch.setattr(states, "_handed_on", {})
    sagelib.parse(texts[0], f"ud:{tiny_ud}")
    monkeypatch.setattr(Encoder, "forward", lambda self, ids: asked.extend(ids) or forward(self, ids))
    assert torch.allclose(torch.cat(states.frozen_states(model.encoder, ids, model.hardware)), expected, atol=0.05)
    assert asked == ids[1:]


@pytest.mark.full("encoder")
def test_the_ready_model_parses_the_sentences_of_a_grammar_class():
    """They are model-labelled, and it never learned from them."""
    found = sagelib.load("ud").predict(sagelib.read("sample:test", "syntax"))
    words = compared(found["tree"], found["predicted"])
    by_construction = words["las"].groupby(words["sentence"].map(found["construction"])).mean()
    assert (len(by_construction), by_construction[by_construction < 0.7].to_dict()) == (10, {})
    assert words["las"].mean() > 0.88


@pytest.mark.full("encoder", "ud-gsdsimp")
def test_the_ready_model_meets_its_targets_on_gsdsimp():
    scores = sagelib.evaluate(sagelib.load("ud"), "ud-gsdsimp")
    assert (scores["sentences"], scores["words"] > 0.97, scores["uas"] > 0.8, scores["las"] > 0.76) == (
        500,
        *[True] * 3,
    )
