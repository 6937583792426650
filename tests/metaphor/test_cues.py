import pytest

from sagelib.metaphor.cues import cues_in


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("她的笑声像一串铃铛。", "像"),
        ("如果他来，就如同过节。", "如"),
        ("他变成了铁一般的人。", "成 般"),
        ("但是时间是一条河。", "是"),
        ("如今的情况与去年类似，如何是否都难说。", ""),
        ("一般来说，铜像总是很成功。", ""),
        ("工程如期完成，老街依然如故。", ""),
    ],
)
def test_a_cue_inside_another_word_does_not_count(text, cues):
    assert cues_in(text) == set(cues.split())
