"""How little the masked language model expects each verb, given its arguments: one of the ideas for `best`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
import transformers

from sagelib import hub
from sagelib.encoder import Encoder
from sagelib.encoder.states import batches_by_length
from sagelib.hardware import Hardware
from sagelib.settings import BERT
from sagelib.syntax.tree import Tree

ARGUMENTS = ("nsubj", "dobj")


def clauses(tree: Tree) -> Iterator[tuple[str, str, str]]:
    """For each verb with a subject or an object, the text that spans them: before the verb, the verb, and after."""
    spans = tree.spans
    for verb, tag in enumerate(tree.tags):
        arcs = zip(spans, tree.heads, tree.relations, strict=True)
        arguments = [span for span, head, relation in arcs if head == verb + 1 and relation.startswith(ARGUMENTS)]
        if tag == "VERB" and arguments:
            (start, end), ends = spans[verb], np.ravel(arguments)
            yield tree.text[ends.min() : start], tree.words[verb], tree.text[end : ends.max()]


@torch.no_grad()
def surprises(trees: list[Tree]) -> pd.DataFrame:
    """For each sentence, how many such verbs it has, and the least, mean and most surprise among them; 0 for none.

    A verb's surprise is the mean of -log P over its characters, with all of them masked.
    """
    hardware, encoder = Hardware.choose("cpu"), Encoder(BERT)
    guess, tokenizer = transformers.BertForMaskedLM.from_pretrained(hub.get(BERT)).cls, encoder.tokenizer
    owners, ids, hidden = [], [], []
    for row, tree in enumerate(trees):
        for clause in clauses(tree):
            before, verb, after = tokenizer(list(clause), add_special_tokens=False)["input_ids"]
            masks = [tokenizer.mask_token_id] * len(verb)
            ids.append([tokenizer.cls_token_id, *before, *masks, *after, tokenizer.sep_token_id])
            owners.append(row)
            hidden.append(verb)
    found: list[list[float]] = [[] for _ in trees]
    for batch in batches_by_length(list(map(len, ids))):
        is_mask = torch.tensor([token == tokenizer.mask_token_id for n in batch for token in ids[n]])
        with hardware.autocast():
            logits = guess(encoder([ids[n] for n in batch])[is_mask]).float()
        for n, rows in zip(batch, logits.split([len(hidden[n]) for n in batch]), strict=True):
            found[owners[n]].append(torch.nn.functional.cross_entropy(rows, torch.tensor(hidden[n])).item())
    summaries = [(len(each), min(each), np.mean(each), max(each)) if each else (0, 0, 0, 0) for each in found]
    return pd.DataFrame(summaries, columns=["verbs", "least", "mean", "most"])
