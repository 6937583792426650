"""Random-weight models of the real architectures, small enough to build in a test."""

import functools
import json
import string

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from sagelib.metaphor.corpus import read
from sagelib.ner import corpus as ner

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
LTP_RELATIONS = ["SBV", "VOB", "IOB", "FOB", "DBL", "ATT", "ADV", "CMP", "COO", "POB", "LAD", "RAD", "IS", "HED", "WP"]


@functools.cache
def vocabulary():
    texts = [*read("sample")["text"], *ner.read("sample")["text"]]
    characters = sorted(set("".join(texts).lower() + string.ascii_lowercase + string.digits) - {" "})
    jamo = ["ᄒ", "##ᄒ", "##ᅡ", "##ᆫ"]  # one Hangul syllable makes three tokens, as in real vocabularies
    return SPECIAL + characters + [f"##{c}" for c in string.ascii_lowercase + string.digits] + jamo


def save_tokenizer(folder, specials_last=False):
    tokenizer = Tokenizer(models.WordPiece({token: n for n, token in enumerate(vocabulary())}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    template = "$A [SEP] [CLS]" if specials_last else "[CLS] $A [SEP]"
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=[("[CLS]", 2), ("[SEP]", 3)])
    names = dict(zip(["pad_token", "unk_token", "cls_token", "sep_token", "mask_token"], SPECIAL, strict=True))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(folder)


def encoder(folder, architecture="bert", seed=0):
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    options = {
        "bert": size,
        "roberta": size | {"max_position_embeddings": 514},
        "electra": size | {"embedding_size": 16},
        "ernie": size | {"use_task_id": True},
        "xlnet": {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 48},
    }[architecture]
    torch.manual_seed(seed)
    # Weights larger than the usual start, so that attention is far from uniform and a wrong mask shows.
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(vocabulary()), initializer_range=0.15, pad_token_id=0, **options
    )
    kind = transformers.AutoModelForMaskedLM if architecture == "bert" else transformers.AutoModel
    kind.from_config(config).save_pretrained(folder)
    save_tokenizer(folder, specials_last=architecture == "xlnet")
    return folder


def ltp(folder):
    """A checkpoint laid out as LTP's own are: config.json, a vocabulary, and pytorch_model.bin."""
    from ltp.nerual import LTP

    def part(target, **arguments):
        return {"_ltp_target_": f"ltp_core.models.{target}", **arguments}

    tags = ["n", "v", "a", "u", "wp"]
    backbone = {"model_type": "electra", "vocab_size": len(vocabulary()), "hidden_size": 16, "embedding_size": 16}
    backbone |= {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = {
        "nerual": True,
        "model": part(
            "ltp_model.LTPModule",
            backbone=part("utils.load_transformers", config=backbone),
            processor={
                "cws": part("processor.TokenOnly"),
                "pos": part("processor.WordsOnly"),
                "dep": part("processor.WordsWithHead"),
            },
            heads={
                "cws": part("components.token.MLPTokenClassifier", input_size=16, num_labels=2),
                "pos": part("components.token.MLPTokenClassifier", input_size=16, num_labels=len(tags)),
                "dep": part(
                    "components.graph.BiaffineClassifier",
                    input_size=16,
                    num_labels=len(LTP_RELATIONS),
                    arc_hidden_size=8,
                    rel_hidden_size=8,
                ),
            },
        ),
        "vocabs": {"cws": ["B-W", "I-W"], "pos": tags, "dep": LTP_RELATIONS},
    }
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config), "utf-8")
    (folder / "vocab.txt").write_text("\n".join(vocabulary()) + "\n", "utf-8")
    torch.manual_seed(0)
    torch.save(LTP(config=config).model.state_dict(), folder / "pytorch_model.bin")
    return folder


def spacy_pipeline(folder):
    """An untrained parser over single characters."""
    import spacy

    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("zh")
    parser = nlp.add_pipe("parser")
    for relation in ("nsubj", "dobj", "punct"):
        parser.add_label(relation)
    nlp.initialize()
    nlp.to_disk(folder)
    return folder
