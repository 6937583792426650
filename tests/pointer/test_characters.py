"""What the encoder is shown."""

import transformers

from sagelib.encoder import Encoder
from sagelib.formats.characters import LOOK_ALIKES
from sagelib.pointer.characters import CharacterTokenizer
from sagelib.settings import BERT
from sagelib.syntax.parsers import Parser

LOOK_ALIKE, USUAL = "⽉⽔⻛\uf967︐︒", "月水风不，。"


def test_look_alikes_are_shown_as_the_usual_characters_to_every_model(tiny_ud):
    encoder = Encoder(BERT)
    assert encoder.tokenize([LOOK_ALIKE]) == encoder.tokenize([USUAL])
    for simplify in (False, True):
        tokenize = CharacterTokenizer(encoder.tokenizer, simplify)
        assert (tokenize(LOOK_ALIKE), tokenize.unknown_share([LOOK_ALIKE])) == (tokenize(USUAL), 0)
    odd, usual = Parser.named(f"ud:{tiny_ud}").parse([LOOK_ALIKE, USUAL])
    assert ("".join(odd.words), odd.spans, odd.heads) == (LOOK_ALIKE, usual.spans, usual.heads)
    assert {len(usual) for usual in LOOK_ALIKES.values()} == {1}


def test_simplifying_never_makes_a_known_character_unknown(tmp_path):
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n閎\n風\n风\n", "utf-8")
    assert CharacterTokenizer(transformers.BertTokenizer.from_pretrained(tmp_path), True)("閎風") == [2, 5, 7, 3]
