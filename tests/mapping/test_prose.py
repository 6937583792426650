"""The tagger for running prose, the categories that it gives, and the corpus essays."""

import copy
import json
import math
import pickle
import re

import pandas as pd
import pytest
import torch

import sagelib
from sagelib.corpora import essays, select
from sagelib.corpora.public import CORPORA
from sagelib.corpora.splits import sentence_keys
from sagelib.hardware import Hardware
from sagelib.mapping import extras, report, tagger
from sagelib.mapping.markers import has_marker, marker_of
from sagelib.mapping.metaphors import CATEGORIES, Metaphor, Span
from sagelib.mapping.presets import preset
from sagelib.mapping.scores import score
from sagelib.mapping.train import FALSE_ALARMS, _judged, load_or_train, prepare
from sagelib.views import sample_file
from sagelib.views.widgets import MetaphorFinder

TEXT = "月亮像镰刀，也像船。"
MOON, SICKLE, BOAT = Span(0, 1, "月亮"), Span(3, 4, "镰刀"), Span(8, 8, "船")
AS_SICKLE = Metaphor(SICKLE, MOON, "source", construction="simile", domain="object")
AS_BOAT = Metaphor(BOAT, MOON, "source", construction="other", domain="journey")


def test_a_metaphor_unpacks_as_four_and_keeps_its_categories():
    source, target, kind, value = AS_SICKLE
    assert (source, target, kind, value) == (SICKLE, MOON, "source", None)
    assert AS_SICKLE != AS_SICKLE._replace(domain="war") != Metaphor(SICKLE, MOON, "source")
    for same in (copy.deepcopy(AS_SICKLE), pickle.loads(pickle.dumps(AS_SICKLE)), AS_SICKLE._replace(score=None)):
        assert (same, same.domain, len({same, AS_SICKLE})) == (AS_SICKLE, "object", 1)


@pytest.mark.parametrize(("name", "options"), [("a.jsonl", {}), ("a.xlsx", {}), ("a.csv", {"rows": "mentions"})])
def test_categories_are_written_and_read_back_with_a_name_of_the_users_own(name, options, tmp_path):
    metaphors = [AS_SICKLE, AS_BOAT._replace(construction=None, domain="<船>")]
    rows = sagelib.read(pd.DataFrame({"text": [TEXT], "metaphors": [metaphors]}), "mapping")
    sagelib.write(rows, tmp_path / name, **options)
    assert list(sagelib.read(tmp_path / name, "mapping")["metaphors"]) == [metaphors]
    page = report.to_html(rows.assign(predicted=rows["metaphors"]))
    assert "<td>simile</td><td>object</td>" in page
    assert ("<船>" in page, "By domain: object 器物 1, &lt;船&gt; 1." in page) == (False, True)


def test_categories_may_be_typed_in_chinese(tmp_path):
    (tmp_path / "a.csv").write_text(f"句子,喻体,本体,句式,源域\n{TEXT},镰刀,月亮,明喻,器物 \n", "utf-8")
    assert list(sagelib.read(tmp_path / "a.csv", "mapping")["metaphors"]) == [[AS_SICKLE]]


@pytest.mark.parametrize(
    ("text", "marker"),
    [
        ("风就象刀。", "象"),
        ("冷风小刀是的割脸。", "是的"),
        ("风做出刀模样。", "模样"),
        ("印象里刀很快。", ""),
        ("是的，刀的模样。", ""),
    ],
)
def test_old_spellings_are_markers_but_not_the_baselines(text, marker):
    knife = Metaphor(Span.at(text, *[text.index("刀")] * 2), None, "source")
    assert (marker_of(text, knife), has_marker(text, old_spellings=True), has_marker(text)) == (
        marker,
        bool(marker),
        False,
    )


def test_the_loss_judges_the_strongest_character_and_then_each():
    def cost(*logits):
        return sum(math.log1p(math.exp(x)) for x in logits)

    evidence, weight = torch.tensor([-1.0, 2.0, 0.5]), tagger.CHARACTER_WEIGHT
    assert tagger.figure_loss(evidence, [(1, 2)]).item() == pytest.approx(cost(-2) + weight * cost(-1, -2, -0.5))
    assert tagger.figure_loss(evidence, []).item() == pytest.approx(cost(2) + weight * cost(-1, 2, 0.5))


def test_the_sources_equal_a_loop_over_characters():
    torch.manual_seed(0)
    for _ in range(30):
        evidence, spans = 2 * torch.randn(6), torch.randn(8, 8) - 2
        cells = [(i, j) for i in range(6) for j in range(i, min(6, i + 3))]
        spans[tuple(zip(*({(i, j) for i in range(8) for j in range(8)} - set(cells)), strict=True))] = -math.inf
        around = [[(i, j) for i, j in cells if i <= at <= j] for at in range(6)]
        by_maps = torch.tensor([math.log(sum(spans[cell].exp() for cell in own)) for own in around])
        scores, expected = torch.lerp(evidence, by_maps, tagger.MAPS_WEIGHT).tolist(), {}
        spread = math.log(sum(map(math.exp, scores))) - max(scores)
        scores = [value + max(0, spread - 1) for value in scores]
        for value, own in sorted(zip(scores, around, strict=True), reverse=True):
            i, j = max(own, key=spans.__getitem__)
            if value > -0.5 and all(j < first or last < i for first, last in expected):
                expected[i, j] = value
        table = tagger.live_sources(evidence, spans, -0.5)
        assert {(i, j): table[i, j].item() for i, j in table.isfinite().nonzero().tolist()} == pytest.approx(
            expected, abs=1e-5
        )


def test_scores_by_overlap_use_each_source_once():
    wide = AS_SICKLE._replace(source=Span.at(TEXT, 3, 8), domain="war")  # overlaps both
    said = [[wide], [AS_BOAT._replace(target=None), AS_BOAT._replace(source=MOON, target=None)], [AS_SICKLE]]
    result = score(pd.DataFrame({"text": TEXT, "metaphors": [[AS_SICKLE, AS_BOAT], [AS_BOAT], []], "predicted": said}))
    names = "source_precision source_recall target_accuracy construction_accuracy domain_accuracy"
    assert [result[name] for name in names.split()] == pytest.approx([2 / 4, 2 / 3, 1 / 2, 1, 1 / 2])
    assert result["per_construction"] == {
        "other": {"source_recall": 0.5, "support": 2},
        "simile": {"source_recall": 1, "support": 1},
    }


def test_sentences_are_scored_by_their_marker_and_their_figure():
    texts, figures = (
        ["风象刀。", "风是刀。", "风在笑。", "风在哭。", "他像我。"],
        ["比喻", "比喻", "比拟", "比拟", None],
    )
    rows = pd.DataFrame({"text": texts, "metaphors": None, "figure": figures, "figurative": list(map(bool, figures))})
    groups = score(rows.assign(predicted=[[AS_BOAT], [], [AS_BOAT], [], []]))["flagged_by_group"]
    shares = {"marker": 1, "比喻, no marker": 0, "比拟, no marker": 0.5, "not figurative": 0}
    assert {name: group["flagged"] for name, group in groups.items()} == shares


@pytest.fixture(scope="module")
def stand_ins():
    """For configure and essays, and a few of our own sentences."""
    sample, figures = sagelib.read("sample", "mapping"), sagelib.read(sample_file("figures.jsonl"), "mapping")
    others = sample.sample(frac=1, random_state=0).reset_index(drop=True)
    return {
        "configure": others.assign(figurative=others["label"] == "noun", split=["test"] * 20 + ["train"] * 280),
        "essays:": figures[:200].assign(split=["train"] * 100 + ["dev"] * 80 + ["test"] * 20),
        sample_file("figures.jsonl"): figures[::12],
    }


@pytest.fixture(scope="module")
def trained(stand_ins, tiny_models, tmp_path_factory):
    mine, settings = sagelib.read("sample", "mapping")[::2], preset("prose", lstm=16, size=8, epochs=2, min_steps=0)
    runs, hardware = tmp_path_factory.mktemp("runs"), Hardware.choose("cpu", "fp32")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(extras, "read", stand_ins.get)
        return [load_or_train(mine, settings, hardware, runs) for _ in range(2)]


def test_prose_learns_from_other_corpora_but_from_no_scored_sentence(stand_ins, monkeypatch):
    mine = sagelib.read("sample", "mapping")[::2]
    monkeypatch.setattr(extras, "read", (stand_ins | {"csr:train": stand_ins["configure"]}).get)
    plan = prepare(mine, preset("quick", calibrate=True, csr_sentences=100), None)
    taken = plan.rows.query("split not in ('train', 'dev')")
    assert (set(taken["split"]), plan.settings.tagger) == (
        {"csr", "configure dev", "essays", "figures", "pairs"},
        192,
    )
    tests = [select(stand_ins[name], "test")["text"] for name in ("configure", "essays:")]
    assert set(taken["text"]).isdisjoint(pd.concat([mine["text"][mine["split"] != "train"], *tests]))


def test_running_text_teaches_the_tagger_and_a_collection_of_examples_does_not():
    def is_judged(figurative, **changes):
        rows = pd.DataFrame({"metaphors": [[AS_BOAT]] * figurative + [[]] * (10 - figurative), "split": "train"})
        return "train" in _judged(rows, preset("prose", **changes))

    assert (is_judged(1), is_judged(5), is_judged(10, replay=1.0)) == (True, False, True)


def test_the_threshold_flags_a_fixed_share_of_literal_prose_and_is_saved(trained, stand_ins):
    dev = stand_ins["configure"].query("split == 'train' and not figurative")
    first, again = (model.predict(dev)["predicted"] for model in trained)
    assert (first.equals(again), trained[1].caution()) == (True, None)
    is_used = dev["text"].map(sentence_keys).map(trained[1].texts["dev"].issuperset)
    assert first[is_used].map(bool).mean() == pytest.approx(FALSE_ALARMS, abs=0.025)
    assert all(getattr(m, name) in known for m in first.explode().dropna() for name, known in CATEGORIES.items())


def test_a_correction_teaches_its_categories(trained, tmp_path):
    right = [AS_SICKLE._replace(construction="apposition", domain="spirit")]
    rows = pd.DataFrame({"text": [TEXT], "metaphors": [right]})
    model = sagelib.train("mapping", rows, start=trained[0], runs=tmp_path, learning_rate=0.01, replay=0.1)
    assert [m._replace(score=None) for m in model.predict(TEXT)["predicted"][0]] == right


def test_the_finder_suggests_categories_and_saves_the_users(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finder = MetaphorFinder(trained[0], TEXT, "spacy")
    finder.threshold.value = finder.threshold.max
    finder.select_characters((0, 3, 5))
    finder.mark_source()
    suggested = trained[0].categories(TEXT, SICKLE)
    assert {name: choice.value for name, choice in finder.categories.items()} == suggested
    finder.categories["domain"].value = domain = "art" if suggested["domain"] == "war" else "war"
    (saved,) = json.loads((tmp_path / "corrections-mapping.jsonl").read_bytes())["metaphors"]
    assert (saved["construction"], saved["domain"]) == (suggested["construction"], domain)


def test_our_labels_hold_no_text_and_only_the_guidelines_names():
    guideline = set(re.findall(r"`(\w+)`", (essays.LABELS / "guideline.md").read_text("utf-8")))
    assert {name for known in CATEGORIES.values() for name in known} <= guideline
    lines = [line for file in essays.LABELS.glob("*.jsonl") for line in file.read_text("utf-8").splitlines()]
    words = {word for line in lines for word in re.findall(r'"(\w+)"', line)}
    fields = "author line ends metaphors target kind construction domain 鲁迅 许地山 徐志摩 郁达夫 庐隐 萧红"
    assert words - guideline == set(fields.split())


@pytest.mark.full("essays")
def test_essays_are_split_by_whole_works_and_their_labels_do_not_follow_the_cutter(monkeypatch):
    rows = sagelib.read("essays:", "mapping")
    labelled = rows.dropna(subset="metaphors")
    sizes = {name: (len(own), own["author"].nunique()) for name, own in labelled.groupby("split")}
    assert sizes == {"train": (3903, 6), "dev": (1037, 6), "test": (1051, 6)}
    assert rows.groupby(["author", "chapter"])["split"].nunique(dropna=False).max() == 1
    for _, own in rows.groupby(["author", "chapter", "paragraph"]):
        assert list(own["offset"]) == [0, *own["text"].str.len().cumsum()][:-1]
    monkeypatch.setattr(essays, "cut", lambda paragraph: [(0, paragraph)])
    again = [record["text"] for record in essays.essays(CORPORA["essays"].folder) if record["split"]]
    assert again == list(labelled["text"])


@pytest.mark.full("encoder")
def test_the_ready_model_marks_figures_with_no_marker_and_leaves_their_literal_twins():
    texts = ["寒风啃着他的耳朵。", "小狗啃着骨头。", "书籍是人类进步的梯子。", "墙角放着一把梯子。"]
    found = sagelib.load("prose").predict(texts)["predicted"]
    assert [own[0].construction if own else None for own in found] == ["verb", None, "是", None]
