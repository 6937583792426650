"""What every later release must keep: the public surface, and the files that users have stored.

The lists here may grow, and never shrink. The files in the folders formatN are never made again. Their models are
tiny ones that began with random weights, and the answers beside them are those that they gave when they were saved.
"""

import argparse
import inspect
import json
import shutil
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pandas as pd
import pytest
import torch
from variants import MaxPooled

import sagelib
import workbook
from sagelib.cli import main
from sagelib.cli.arguments import make_parser
from sagelib.corpora.public import CORPORA
from sagelib.encoder import Sentences
from sagelib.hardware import Hardware
from sagelib.mapping.finder import Finder
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.metaphor import corpus as metaphor_corpus
from sagelib.metaphor.detector import Detector
from sagelib.ner import corpus as ner_corpus
from sagelib.ner.entities import Entity, places
from sagelib.ner.recogniser import Recogniser
from sagelib.notes import Note, Notes
from sagelib.syntax.edits import EditedTrees
from sagelib.syntax.parsers import Parser

FORMAT_1, FORMAT_2, FORMAT_3 = (Path(__file__).parent / f"format{version}" for version in (1, 2, 3))
MOVED = ["--encoder", FORMAT_1 / "metaphor" / "encoder"]

SOURCE, DEVICE = "source --text-column --label-column --sheet --labels --encoding", "--device --precision"
TRAINING = f"""{SOURCE} {DEVICE} --preset --out --frozen --no-frozen --encoder-layers --epochs --batch-size
    --learning-rate --weight-decay --warmup --size --dropout"""
METAPHOR = f"{TRAINING} --parser --feed-forward --min-count --trees --csr-sentences"
METAPHOR += " --prior-power --partner --no-partner --span-weight --cmre-sentences"
NER = f"{TRAINING} --rope --no-rope --lstm --window --simplify --no-simplify --share --min-steps"
NER += " --input-dropout --by-sentence --no-by-sentence --flat --no-flat --carry --unpunctuated"
COMMANDS = {
    "doctor": "--output",
    "fetch": "names",
    "notebooks": "folder",
    "read": f"task {SOURCE} --output --sentences --wrapped",
    "parse": f"{SOURCE} --parser --output --sentences --wrapped",
    "train metaphor": f"""{METAPHOR} --seed --encoder --syntax --no-syntax --transformer --no-transformer --gcn-layers
        --from --corrections""",
    "train ner": f"{NER} --seed --encoder --from --corrections",
    "train mapping": f"""{TRAINING} --seed --encoder --lstm --frozen-layers --encoder-rate --longest-span --min-steps
        --csr-sentences --calibrate --no-calibrate --from --corrections""",
    "compare metaphor": f"{METAPHOR} --seeds --output",
    "compare ner": f"{NER} --seeds --output",
    "predict": f"""model {SOURCE} {DEVICE} --parser --encoder --output --sentences --wrapped --threshold --rows
        --scores --names""",
    "evaluate": f"model {SOURCE} {DEVICE} --parser --encoder --output --corrections",
}
PRESETS = {
    "metaphor": "quick full no-syntax encoder-only encoder-plus-syntax best robust with-cmre paper",
    "ner": "quick full paper histories",
    "mapping": "quick full prose",
}

# What the released notebooks, solutions and checks.py import, with its parameters. One that ends in = has a default.
NAMES = {
    "sagelib": "Tree(text,words,heads,relations,tags=,scheme=,edited=) hub parse(text,parser=) paths",
    "sagelib.corpora": "labelled(corpus,column=) select(corpus,split) train_and_dev(corpus)",
    "sagelib.corpora.public": "CORPORA",
    "sagelib.encoder": "Encoder(name,layers=) Sentences(lengths,device)",
    "sagelib.errors": "UserError",
    "sagelib.export": "beside(own,new) own_columns(path,**layout) plain_records(table) write_table(table,path)",
    "sagelib.hardware": "Hardware(device,precision)",
    "sagelib.hub": "get(name)",
    "sagelib.intervals": "bootstrap_interval(rows,score) combined_interval(by_seed,over_sentences)",
    "sagelib.mapping": "corpus presets report train",
    "sagelib.mapping.corpus": "available() corrections(path=) read(source,**layout)",
    "sagelib.mapping.markers": "MARKERS",
    "sagelib.mapping.metaphors": "Metaphor(source,target,kind,score=) Span(start_idx,end_idx,text)",
    "sagelib.mapping.model": "TARGET TYPES pair_loss(scores,is_span,targets) target_scores(scores,sentence,i,j)",
    "sagelib.mapping.presets": "preset(name,**changes)",
    "sagelib.mapping.prose": "features(scores,texts) rescored(scores,sentence)",
    "sagelib.mapping.report": """arcs_between(tree,metaphor) listed(rows,column=) mentions(rows,parser=,column=)
        to_html(rows,title,threshold)""",
    "sagelib.mapping.scores": "figurative(rows) score(rows)",
    "sagelib.mapping.train": "load_or_train(corpus,settings,hardware=,runs=)",
    "sagelib.metaphor": "LABELS PROBABILITIES corpus presets train",
    "sagelib.metaphor.corpus": "available() corrections(path=) read(source,**layout) with_trees(corpus,parser=)",
    "sagelib.metaphor.cues": "BE LIKE cues_in(text)",
    "sagelib.metaphor.detector": "Detector(settings,encoder,vocabulary,scheme,hardware)",
    "sagelib.metaphor.gains": """mean_f1(gold,answers) resampled_gains(gold,a,b,redraw_seeds=)
        gain_interval(gold,a,b) stored_probabilities(variant,ids,folder=)""",
    "sagelib.metaphor.model": """GCNLayer(size) SaGE(width,vocabulary,settings) SemanticBranch(width,settings)
        SyntaxBranch(vocabulary,settings) TransformerLayer(width,feed_forward,dropout)""",
    "sagelib.metaphor.presets": "paper_variants(base) preset(name,**changes)",
    "sagelib.metaphor.review": "corrected_scores(rows,corrections=) reviewed(rows,notes=,corrections=)",
    "sagelib.metaphor.scores": "macro_f1(confusion) score(gold,predicted)",
    "sagelib.metaphor.similes": "NO_SIMILE csr_sample(count,held_out)",
    "sagelib.metaphor.slices": """beside_the_rest(rows,chosen) compare(rows,before)
        in_slice(rows,confidence=,length=,text=,pattern=)""",
    "sagelib.metaphor.train": """label_loss(logits,labels) load_or_train(corpus,settings,hardware=,runs=,architecture=)
        train(corpus,settings,hardware=,architecture=)""",
    "sagelib.metaphor.vocabulary": "Vocabulary(words,relations) tokens_of_nodes(tree,offsets)",
    "sagelib.ner": "corpus presets report scores train",
    "sagelib.ner.corpus": "SONG available() corrections(path=) read(source,**layout)",
    "sagelib.ner.entities": "Entity(start_idx,end_idx,type,entity) NESTINGS places(entities)",
    "sagelib.ner.model": "GlobalPointer(width,types,size,rope) rotate(x) span_loss(scores,is_entity)",
    "sagelib.ner.presets": "preset(name,**changes)",
    "sagelib.ner.report": """mentions(rows,column=,chapter=,blanks=) to_html(rows,title,threshold=)
        write_annotated(rows,path,column=)""",
    "sagelib.ner.scores": "ERRORS outcomes(gold,predicted) score(gold,predicted)",
    "sagelib.ner.tags": "from_tags(tokens,tags)",
    "sagelib.ner.train": """load_or_train(corpus,settings,hardware=,runs=,start=)
        train(corpus,settings,hardware=,start=)""",
    "sagelib.notes": "Notes(path=)",
    "sagelib.paths": "bundled(name)",
    "sagelib.runs": "our_runs(corpus) paper_table(name) read_runs(folder)",
    "sagelib.settings": "BERT",
    "sagelib.syntax.controls": "CONTROLS control(graph,kind)",
    "sagelib.syntax.edits": """EditedTrees(folder=) with_head(tree,word,head) with_relation(tree,word,relation)
        with_root(tree,word) with_split(tree,word,length) with_tag(tree,word,tag)""",
    "sagelib.syntax.graph": "to_graph(tree)",
    "sagelib.syntax.parsers": "Parser(scheme,model)",
    "sagelib.syntax.patterns": "PATTERNS",
    "sagelib.syntax.search": "search(corpus,pattern)",
    "sagelib.syntax.tree": "path_between(tree,start,end)",
    "sagelib.syntax.treebank": "read_treebank()",
    "sagelib.storage.files": "digest(*parts)",
    "sagelib.training": """fit(model,examples,loss_of,dev_score,settings,hardware)
        make_optimizer(weights,settings,steps)""",
    "sagelib.views.architecture": "plot_architecture(ax=)",
    "sagelib.views.concordance": "concordance(matches,limit=,unfolded=)",
    "sagelib.views.drawings": "neighbourhood_marks(tree,word,layers)",
    "sagelib.views.explanation": "show_explanation(model,tree,edited=)",
    "sagelib.views.lesson": """announce(source,parser=,described=) examples(*texts) glossed(word,text=)
        show_source(*things) show_tree(tree,marks=) skip_if_missing() word_glosses()""",
    "sagelib.views.metaphors": "show_marked(rows,column=,glosses=) show_path(tree,metaphor,glosses=)",
    "sagelib.views.plots": "plot_confusion(gold,predicted,title,ax=) plot_probabilities(predictions,title,ax=)",
    "sagelib.views.spans": """plot_scores(text,types,scores) show_marked(rows,column=)
        show_spans(text,gold,predicted=,gloss=)""",
    "sagelib.views.theme": "ACCENT COLOURS FONT INK use_theme()",
    "sagelib.views.trees": "plot_adjacency(graph,title,ax=) plot_hierarchy(graph,title,ax=,highlight=)",
    "sagelib.views.widgets": """ErrorBrowser(model,rows,before=,notes=,edits=,corrections=,before_name=)
        EntityFinder(model,start=,corrections=)
        ModelExplorer(model,start=,corpus=,edits=) SpanExplorer(model,start,corpus=)
        MetaphorFinder(model,start=,parser=) TreeEditor(start=,corpus=,parser=,edits=)""",
}
# The attributes that they use, by the thing that has them. `released_objects` makes one of each.
ATTRIBUTES = {
    "Detector": """caution() cpu encoder examples(corpus) forward(batch) hardware history
        load(folder,hardware=,parser=,encoder=,architecture=) parameters predict(sentences) requires_grad_ sage
        probabilities(examples) save(folder) settings vocabulary with_states(examples)""",
    "Example": "tokens",
    "SaGE": "classify.bias classify.weight dropout forward(E,sentences,graphs) semantic syntax",
    "SemanticBranch": "forward(E,sentences) project.bias project.weight transformer",
    "TransformerLayer": "forward(E,sentences) qkv",
    "SyntaxBranch": "forward(graphs) layers relations words",
    "GCNLayer": "forward(x,e,source,target) linear.bias linear.weight",
    "Encoder": "_packed(tokens,sentences) forward(ids) model tokenize(texts) tokenizer",
    "Sentences": "attend(q,k,v,heads) is_token mean(x) owner pack(padded) pad(packed) position",
    "Vocabulary": "batch(graphs,device) edge_type(relation,upward) edge_types of(trees,min_count) words",
    "Graphs": "aligned(node_tokens,tokens) edge_type node_type sentences source target word_vectors(E)",
    "Graph": "arcs edges nodes",
    "Edge": "relation source target upward",
    "SaGESettings": """batch_size csr_sentences encoder epochs gcn_layers learning_rate min_count parser prior_power
        size""",
    "Hardware": "autocast() choose(device=,precision=) device",
    "Recogniser": "history predict(texts,threshold=,scores=,names=) scores(text) settings types unknown_share(texts)",
    "Entity": "_asdict() _replace at(text,start,end,type) end_idx entity start_idx type",
    "Place": "_asdict() depth nesting",
    "Finder": "history predict(sentences,threshold=) scores(text) threshold",
    "Scores": "links spans",
    "Metaphor": "kind score source target",
    "Span": "at(text,start,end) end_idx start_idx text",
    "Corpus": "is_present()",
    "Parser": "named(name) parse(texts,cache=)",
    "EditedTrees": "apply(corpus)",
    "Notes": "table()",
    "Corrections": "apply(corpus) table()",
}


def commands(parser, words=()):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, child in action.choices.items():
                yield from commands(child, (*words, word))
            return
    yield (
        " ".join(words),
        {name: action for action in parser._actions for name in action.option_strings or [action.dest]},
    )


def test_the_commands_and_their_flags():
    found = dict(commands(make_parser()))
    assert {command: set(flags) - {"-h", "--help"} for command, flags in found.items()} == {
        command: set(flags.split()) for command, flags in COMMANDS.items()
    }
    for task, names in PRESETS.items():
        assert list(found[f"train {task}"]["--preset"].choices) == names.split()
    assert workbook.OPERANDS == {"setup": 0, "doctor": 0, "test": 0, "html": 0, "pack": 1, "assign": 1, "grade": 2}


def test_the_python_names():
    def parameters(name):
        each = inspect.signature(getattr(sagelib, name)).parameters.values()
        return " ".join(p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in each)

    assert {name: parameters(name) for name in sagelib.__all__} == {
        "Tree": "text words heads relations tags=() scheme=None edited=False",
        "parse": "text parser='auto'",
        "read_conllu": "path",
    }
    tree = sagelib.Tree("风", ["风"], [0], ["ROOT"])
    public = {"text", "words", "spans", "heads", "relations", "tags", "scheme", "edited", "to_networkx", "to_svg"}
    assert {name for name in dir(tree) if not name.startswith("_")} == public


def assert_still_there(owner, entry):
    """The name exists, and every call that worked still does: new parameters come last, and have defaults."""
    name, _, listed = entry.partition("(")
    thing = attrgetter(name)(owner)
    if listed:
        old = [parameter for parameter in listed.removesuffix(")").split(",") if parameter]
        call = thing.__init__ if inspect.isclass(thing) and not issubclass(thing, tuple) else thing
        now = [
            {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "") + p.name + "=" * (p.default is not p.empty)
            for p in inspect.signature(call).parameters.values()
            if p.name != "self"
        ]
        assert now[: len(old)] == old, name
        assert all(parameter.endswith("=") for parameter in now[len(old) :]), name


@pytest.mark.parametrize("module", NAMES)
def test_what_the_notebooks_import(module):
    entries = NAMES[module].split()
    imported = __import__(module, fromlist=[entry.partition("(")[0] for entry in entries])
    for entry in entries:
        assert_still_there(imported, entry)


def released_objects(saved):
    model, entity, cpu = Detector.load(saved), Entity(0, 0, "LOC", "齊"), torch.device("cpu")
    (example,) = model.examples(metaphor_corpus.read("sample")[:1])
    recogniser = Recogniser.load(FORMAT_1 / "ner", encoder=str(MOVED[1]))
    things = [model, model.encoder, model.vocabulary, model.settings, model.hardware, *model.sage.modules()]
    things += [example, example.graph, example.graph.edges[0], model.vocabulary.batch([example.graph], cpu)]
    things += [recogniser, entity, places([entity])[entity], Sentences([1], cpu), Parser.named("spacy")]
    finder, span = Finder.load(FORMAT_2 / "mapping", encoder=str(MOVED[1])), Span(0, 0, "风")
    things += [finder, finder.scores("风"), span, Metaphor(span, None, "source"), CORPORA["cmre"]]
    return {type(thing).__name__: thing for thing in [*things, EditedTrees(), Notes(), metaphor_corpus.corrections()]}


def test_the_attributes_that_the_notebooks_use(saved):
    objects = released_objects(saved)
    for name, entries in ATTRIBUTES.items():
        for entry in entries.split():
            assert_still_there(objects[name], entry)


@pytest.mark.parametrize(
    ("task", "source", "changes"),
    [
        ("metaphor", "metaphor.conllu", {"parser": "spacy", "feed_forward": 2}),
        ("ner", "ner.jsonl", {"lstm": 2, "min_steps": 0}),
    ],
)
def test_a_run_that_was_cached_is_still_found(task, source, changes, tmp_path, monkeypatch):
    monkeypatch.setenv("SAGELIB_MODELS", str(FORMAT_1 / "metaphor"))
    monkeypatch.chdir(tmp_path)
    runs = shutil.copytree(FORMAT_2 / "runs", tmp_path / "runs")
    corpus, presets, train = (import_module(f"sagelib.{task}.{name}") for name in ("corpus", "presets", "train"))
    model = train.load_or_train(
        corpus.read(runs / source), presets.preset("quick", encoder="encoder", size=2, **changes)
    )
    (card,) = runs.glob(f"{task}-*/model.json")
    assert card.read_bytes() == (FORMAT_2 / card.relative_to(tmp_path)).read_bytes()
    assert model.history.to_dict("records") == json.loads(card.read_bytes())["history"]


@pytest.mark.parametrize(
    ("model", "flags"),
    [(FORMAT_1 / "metaphor", []), (FORMAT_1 / "ner", MOVED), (FORMAT_2 / "best", MOVED), (FORMAT_2 / "mapping", MOVED)],
)
def test_a_model_of_each_format_gives_the_answers_that_it_gave(model, flags, capsys):
    answers = model.with_name(f"{model.name}-answers.jsonl")
    assert main(list(map(str, ["predict", model, answers, "--precision", "fp32", *flags]))) == 0
    for old, new in zip(answers.read_text("utf-8").splitlines(), capsys.readouterr().out.splitlines(), strict=True):
        assert json.loads(new) == json.loads(old, parse_float=lambda x: pytest.approx(float(x), abs=1e-5))


def test_a_model_of_ones_own_in_format_3_gives_the_answers_that_it_gave():
    cpu, then = Hardware.choose("cpu", "fp32"), pd.read_json(FORMAT_3 / "variant-answers.jsonl", lines=True)
    model = Detector.load(FORMAT_3 / "variant", cpu, encoder=str(MOVED[1]), architecture=MaxPooled)
    pd.testing.assert_frame_equal(model.predict(then[["text"]]), then, atol=1e-5, check_dtype=False)


def test_notes_edited_trees_and_corrections_of_format_1():
    assert ner_corpus.corrections(FORMAT_1 / "corrections-ner.jsonl").load() == {
        "𠮷人廉頗為趙將。": [(2, 3, "PER", "廉頗")]
    }
    note = Note("misled by a cue", '像 is no simile here.\nSee <b> & "quotes".')
    assert Notes(FORMAT_1 / "notes.json").load() == {"他长得像他的父亲。": note}
    (tree,) = EditedTrees(FORMAT_1).load("spacy").values()
    assert (tree.text, tree.heads, tree.edited) == ("记忆是上了锁的抽屉。", (3, 3, 7, 3, 7, 5, 0, 3), True)
    assert (tree.words[6], tree.tags[6], tree.relations[6], tree.scheme) == ("抽屉", "NOUN", "ROOT", "spacy")
