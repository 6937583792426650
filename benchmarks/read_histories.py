"""How well an entity model reads the Shiji, and what all seventy biographies cost. Needs shiji and c-clue.

python benchmarks/read_histories.py MODEL [dev]

With `dev`, it reads only the chapters on which choices may be made. The lists of main names are model-labelled.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
from record_run import measure

from sagelib.ner.corpus import read
from sagelib.ner.recogniser import Recogniser

MAIN_NAMES = {  # of chapters that are not in the train split: the people, and the places
    "dev": {
        "5.5": ("孫武 龐涓 吳起 田忌", "馬陵"),
        "5.16": ("平原君 虞卿 毛遂 樓緩", "邯鄲"),
        "5.21": ("廉頗 藺相如 趙奢 李牧", "閼與"),
        "5.26": ("荊軻 聶政 豫讓 專諸 曹沬 高漸離", ""),
        "5.32": ("韓信 蒯通 龍且 廣武君", "井陘"),
    },
    "test": {
        "5.10": ("張儀 陳軫 犀首 鄭袖", "宜陽"),
        "5.11": ("樗里子 甘茂 甘羅 向壽", "宜陽"),
        "5.15": ("孟嘗君 田嬰 馮驩", "薛"),
        "5.17": ("侯生 朱亥 晉鄙 平原君", "邯鄲"),
        "5.19": ("范睢 蔡澤 須賈 王稽 魏齊", "咸陽"),
        "5.20": ("樂毅 樂閒 樂乘", "臨菑"),
        "5.25": ("呂不韋 子楚 嫪毐", "邯鄲"),
        "5.27": ("李斯 趙高 胡亥 扶蘇 蒙恬", "咸陽"),
        "5.40": ("季布 欒布 朱家 彭越", ""),
        "5.49": ("李廣 程不識 李蔡 李陵", "匈奴"),
    },
}
SHIJI_IN_C_CLUE = [(0, 109), (180, 292), (629, 667), (733, 850), (1390, 1440), (1707, 1851)]  # lines of train, from 0
SKIPPED_LINES = (145, 1440)
AS_IN_CHISIEC = {"PER": "PER", "LOC": "LOC", "ORG": "LOC", "JOB": "OFI", "BOO": "BOOK"}  # c-clue's ORG is mostly states


def main_names_found(model: Recogniser, chapter: str, people: str, places: str) -> float:
    """The share of their occurrences that are marked whole, with the right type."""
    rows = model.predict(read(f"shiji:{chapter}"))
    found = Counter((entity.entity, entity.type) for entities in rows["predicted"] for entity in entities)
    names = dict.fromkeys(people.split(), "PER") | dict.fromkeys(places.split(), "LOC")
    return sum(found[pair] for pair in names.items()) / sum(map("".join(rows["text"]).count, names))


def shiji_in_c_clue() -> pd.DataFrame:
    """Each run of lines counts as a chapter."""
    rows = read("c-clue:train")
    rows.index = pd.Index([line for line in range(len(rows) + len(SKIPPED_LINES)) if line not in SKIPPED_LINES])
    rows = pd.concat(rows.loc[first : stop - 1].assign(chapter=first) for first, stop in SHIJI_IN_C_CLUE)
    renamed = [[e._replace(type=AS_IN_CHISIEC[e.type]) for e in row if e.type != "WAR"] for row in rows["entities"]]
    return rows.assign(entities=renamed)


def report_costs(folder: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        costs = []
        for source in ("shiji:5.21", "shiji"):
            costs.append(measure(["predict", folder, source, "--rows", "mentions", "--output", "a.xlsx"], Path(name)))
            print(f"{source}: {read(source)['text'].str.len().sum():,} characters, {costs[-1][0]} s, {costs[-1][1]} GB")
    seconds, memory = (whole / one for one, whole in zip(*costs, strict=True))
    print(f"All seventy take {seconds:.1f} times as long as one, start-up included, and {memory:.2f} times the memory.")


if __name__ == "__main__":
    model, only_dev = Recogniser.load(sys.argv[1]), sys.argv[2:] == ["dev"]
    for split in ["dev"] if only_dev else MAIN_NAMES:
        shares = {name: 100 * main_names_found(model, name, *names) for name, names in MAIN_NAMES[split].items()}
        each = ", ".join(f"{name}: {share:.0f}" for name, share in shares.items())
        print(f"Main names, {split}: {sum(shares.values()) / len(shares):.1f}% on average ({each})", flush=True)
    if not only_dev:
        rows = model.predict(shiji_in_c_clue())
        scores = model.score(rows)
        for kind, own in {f"all {len(rows)} passages": scores, **scores["per_type"]}.items():
            rates = ", ".join(f"{key} {100 * own[key]:.1f}" for key in ("precision", "recall", "f1"))
            print(f"c-clue's Shiji, {kind}: {rates}, of {own['support']:,}", flush=True)
        report_costs(str(Path(sys.argv[1]).resolve()))
