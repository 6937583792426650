"""Cue words (比喻词), which often mark a noun metaphor, told apart from other words that hold the same character."""

import re

LIKE = ("像", "如", "似", "般", "仿佛", "一样", "好比")
BE = ("是", "成")
# Common words in which the character is no cue. No such list is complete.
LOOK_ALIKES = re.compile(
    "[石雕塑铜画图头影录摄偶肖]像|像[片素]"
    "|如[果何此今图下意有期故实愿常约]|[比譬例假不自]如|突如其来"
    "|[类相近]似|似乎"
    "|[这那]般|一般(?=来说|说来|而言|情况|人)|(?:^|(?<=[，。；]))一般"
    "|不一样"
    "|[总只还但可而于要或凡老越若硬]是|特别是|尤其是|不论是|实事求是|是[否非]"
    "|成[功长果就绩立熟员本效分才器群人年]|[造组形完建构养赞]成|成千上万|一事无成"
)


def cues_in(text: str) -> set[str]:
    """Those of LIKE and BE that the text holds. The 如 of 如果, "if", does not count, nor the 是 of 但是, "but"."""
    rest = LOOK_ALIKES.sub(" ", text)
    return {cue for cue in (*LIKE, *BE) if cue in rest}
