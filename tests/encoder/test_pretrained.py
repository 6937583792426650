import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file

from sagelib import paths
from sagelib.encoder import Encoder, Sentences
from sagelib.encoder.attention import FastSentences
from sagelib.encoder.dropout import ThriftyDropout
from sagelib.encoder.packing import PACKED_ARCHITECTURES
from sagelib.encoder.states import BATCH_TOKENS, batches_by_length, frozen_states
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.settings import BERT

TEXTS = ["寒风啃着他的耳朵。", "好", "从山顶望下去，公路上的汽车像一队背着硬壳的甲虫 ok 𠮷"]
CPU = Hardware.choose("cpu", "fp32")


@pytest.fixture(params=[*sorted(PACKED_ARCHITECTURES), "xlnet", pytest.param(BERT, marks=pytest.mark.full("encoder"))])
def encoder(request, tmp_path):
    return Encoder(BERT if request.param == BERT else str(tiny.encoder(tmp_path, request.param))).eval()


def test_a_packed_batch_equals_a_padded_one_and_each_sentence_alone(encoder):
    assert encoder.packs == (encoder.model.config.model_type != "xlnet")
    ids = encoder.tokenize(TEXTS)
    packed = encoder(ids)
    inputs = encoder.tokenizer(TEXTS, padding=True, return_tensors="pt")
    padded = encoder.model(**inputs).last_hidden_state[inputs["attention_mask"].bool()]
    alone = torch.cat([encoder.model(input_ids=torch.tensor([tokens])).last_hidden_state[0] for tokens in ids])
    torch.testing.assert_close(packed, padded, atol=5e-5, rtol=0)
    torch.testing.assert_close(packed, alone, atol=5e-5, rtol=0)

    embeddings, direction = encoder.model.get_input_embeddings().weight, torch.randn_like(packed)
    ours, theirs = (torch.autograd.grad((x * direction).sum(), embeddings)[0] for x in (packed, padded))
    assert (ours - theirs).norm() < 1e-4 * theirs.norm()


@pytest.mark.parametrize("heads", [1, 2])
@pytest.mark.parametrize("on_gpu", [False, True])
def test_each_fast_attention_equals_the_plain_one(on_gpu, heads):
    torch.manual_seed(0)
    plain, fast, qkv = Sentences([3, 1, 5], CPU.device), FastSentences([3, 1, 5], CPU.device), torch.randn(3, 9, 8)
    fast.on_gpu = on_gpu
    torch.testing.assert_close(fast.attend(*qkv, heads), plain.attend(*qkv, heads))
    results = [sentences.attend(*qkv.requires_grad_(), heads) for sentences in (fast, plain)]
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(result.square().sum(), qkv) for result in results))


def test_the_lowest_layers_give_the_whole_encoders_inner_states():
    ids = Encoder(BERT).tokenize(TEXTS[:1])
    inner = Encoder(BERT).model(torch.tensor(ids), output_hidden_states=True).hidden_states[1][0]
    torch.testing.assert_close(Encoder(BERT, layers=1).eval()(ids), inner)


def test_text_is_never_cut_and_never_a_special_token():
    encoder = Encoder(BERT)
    assert len(encoder.tokenize(["风" * 510])[0]) == 512
    with pytest.raises(UserError, match="602 tokens, and the encoder's limit is 512"):
        encoder.tokenize(["한 " * 200])
    assert encoder.tokenize(["风[SEP]雨"])[0].count(encoder.tokenizer.sep_token_id) == 1


def test_an_incomplete_encoder_is_refused(tmp_path):
    folder = tiny.encoder(tmp_path)
    weights = load_file(folder / "model.safetensors")
    save_file({k: v.clone() for k, v in weights.items() if "layer.1." not in k}, folder / "other")
    (folder / "other").replace(folder / "model.safetensors")
    with pytest.raises(UserError, match="lacks some of its weights"):
        Encoder(str(folder))
    with pytest.raises(UserError, match="HF_ENDPOINT"):
        Encoder("nobody/nothing")


def test_batches_hold_every_sentence_once_within_the_budget():
    lengths = [512, 3, 200] * 40
    batches = list(batches_by_length(lengths))
    assert sorted(index for batch in batches for index in batch) == list(range(120))
    assert all(len(batch) * max(lengths[index] for index in batch) <= BATCH_TOKENS for batch in batches)


def test_frozen_states_are_computed_once_for_each_encoder_and_text(tmp_path):
    encoder, calls = Encoder(BERT).eval(), []
    ids = encoder.tokenize(TEXTS)
    expected = encoder(ids).detach()
    encoder.register_forward_hook(lambda *_: calls.append(1))
    for _ in range(2):
        torch.testing.assert_close(torch.cat(frozen_states(encoder, ids, CPU)), expected, atol=1e-5, rtol=0)
    assert len(calls) == 1

    (cached,) = (paths.cache() / "states").iterdir()
    cached.write_bytes(b"damaged")
    torch.testing.assert_close(torch.cat(frozen_states(encoder, ids, CPU)), expected, atol=1e-5, rtol=0)
    for other in (Encoder(BERT, layers=1), Encoder(str(tiny.encoder(tmp_path, seed=1)))):
        assert not torch.allclose(torch.cat(frozen_states(other, ids, CPU)), expected, atol=0.01)


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_thrifty_dropout_drops_its_share_independently_and_keeps_the_mean(p):
    torch.manual_seed(0)
    x, dropout = torch.ones(999, 403, requires_grad=True), ThriftyDropout(p)
    y = dropout(x)
    dropped = (y == 0).flatten().float()
    assert (dropped.mean().item(), y.mean().item()) == pytest.approx((p, 1), abs=0.005)
    assert (dropped[1:] * dropped[:-1]).mean().item() == pytest.approx(p * p, abs=0.005)  # neighbours share a number
    assert torch.autograd.grad(y.sum(), x)[0].equal(y)
    assert not dropout(x).equal(y)
    assert dropout.eval()(x) is x
