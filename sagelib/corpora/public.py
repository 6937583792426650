"""The list of public corpora. An entry here makes one known to `read`, `fetch`, `doctor` and the lessons.

A reader takes the corpus's folder, and yields each sentence as a user's JSON file would hold it. The task checks them.
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from sagelib import paths
from sagelib.corpora import essays, figurative, histories, shiji, treebanks
from sagelib.corpora.corpus import Corpus
from sagelib.corpora.splits import IN_DEV
from sagelib.errors import UserError
from sagelib.formats import tei
from sagelib.formats.faults import faultless
from sagelib.formats.layout import Record
from sagelib.formats.records import SourceFile
from sagelib.formats.text import entity_record
from sagelib.storage.files import digest

log = logging.getLogger(__name__)

SONG = "song-gaoseng-zhuan"


def _ccl2018(folder: Path) -> Iterator[Record]:
    """It has no dev split. We hold out a tenth of each class, by its published labels, and name those rows."""
    files = (folder / "dataset/subtask1-metaphor-recognition" / name for name in ("train.xml", "test_with_label.csv"))
    train, test = ([record for _, record in faultless(SourceFile(file).records())] for file in files)
    held = set()
    for label in {record["label"] for record in train}:
        texts = sorted({record["text"] for record in train if record["label"] == label}, key=digest)
        held.update(texts[: round(len(texts) / 10)])
    yield from (record | {"split": "train", IN_DEV: record["text"] in held} for record in train)
    yield from (record | {"split": "test", IN_DEV: False} for record in test)


def _song(folder: Path) -> Iterator[Record]:
    """It has no official split. Of every ten biographies, we give the ninth to dev and the tenth to test."""
    for number, file in enumerate(sorted(CORPORA[SONG].files)):
        for text, spans in tei.sentences(ElementTree.parse(folder / file).getroot()):
            yield entity_record(text, spans) | {"split": {8: "dev", 9: "test"}.get(number % 10, "train")}


CORPORA = {
    corpus.name: corpus
    for corpus in [
        Corpus(
            "ccl2018",
            "DUTIR-Emotion-Group/CCL2018-Chinese-Metaphor-Analysis",
            "e31f3c3252cbbb45ff6b08a7dfe8b3f474ef7925",
            credit="the CCL 2018 task organisers, Dalian University of Technology",
            terms="no commercial use",
            without_it="the notebooks use the small sample",
            readers={"metaphor": _ccl2018},
        ),
        Corpus(
            "csr",
            "cnunlp/Chinese-Simile-Recognition-Dataset",
            "ad4ccc3b8e0cfa4337b178ef6c155ed9f3c7be70",
            credit="Liu et al. (EMNLP 2018)",
            terms="none stated",
            without_it="notebook 06 does not test the shortcut of 像, and the preset prose cannot be trained",
            readers={"metaphor": figurative.csr_labels, "mapping": figurative.csr_spans},
        ),
        Corpus(
            "cmre",
            "cnunlp/CMRE",
            "f67059068060abb8d18abea4c24f6518263181c6",
            credit="Chen et al. (Findings of EMNLP 2023)",
            terms="none stated; most of its metaphors are ccl2018's, so no commercial use",
            without_it="notebook 10 uses the small sample",
            readers={"mapping": figurative.cmre},
        ),
        Corpus(
            "configure",
            "PKU-TANGENT/ConFiguRe",
            "c5ba931a76c7d664fb10de304b4eb56dea486060",
            credit="Zhu et al. (COLING 2022)",
            terms="MIT; the passages are their authors'",
            without_it="the preset prose cannot be trained",
            readers={"mapping": figurative.configure},
        ),
        Corpus(
            "essays",
            "shjwudp/shu",
            "61aa02363241bcf32574708f1ff06ed698fb646b",
            credit="a language model, in part, for this workbook",
            terms="the repository is MIT; its six authors died by 1945",
            without_it="notebook 13 uses the small sample, and the preset prose cannot be trained",
            readers={"mapping": essays.essays},
            gives_way=True,
        ),
        Corpus(
            "ud-gsdsimp",
            "UniversalDependencies/UD_Chinese-GSDSimp",
            "eb3aed31ebb170897405ee5cd1db83a1a0b11864",
            credit="the Universal Dependencies contributors",
            terms="CC BY-SA 4.0",
            without_it="notebook 02 does not score the parser, and notebook 12 scores it on the sample",
            readers={"syntax": treebanks.gsdsimp},
        ),
        Corpus(
            "ud-gsd-1.4",
            "UniversalDependencies/UD_Chinese-GSD",
            "1daf680fe41f39e71cfe83311121cbd13f954d2e",
            credit="Mo Shen and Ryan McDonald",
            terms="CC BY-NC-SA 4.0",
            without_it="the ready model ud cannot be made again",
            readers={"syntax": treebanks.gsd_1_4},
        ),
        Corpus(
            "ud-hk",
            "UniversalDependencies/UD_Chinese-HK",
            "77ecd3ca188a59e53385f9fffd13219952187d03",
            credit="Gerdes, Lee, Leung and Wong",
            terms="CC BY-SA 4.0",
            without_it="the ready model ud cannot be made again",
            readers={"syntax": treebanks.small},
        ),
        Corpus(
            "ud-cfl",
            "UniversalDependencies/UD_Chinese-CFL",
            "c699eaa4603390a6a24314b1952177517cad0546",
            credit="Lee, Leung and Li",
            terms="CC BY-SA 4.0",
            without_it="the ready model ud cannot be made again",
            readers={"syntax": treebanks.small},
        ),
        Corpus(
            SONG,
            "DILA-edu/biographies",
            "4e82453d38c5498dc0ad3fca5a6f4b752928ce47",
            credit="Zhiwei Xu and Chang Po-Yung of Dharma Drum, on CBETA's text",
            terms="CC BY-SA 3.0",
            without_it="notebook 07 uses the small sample",
            readers={"ner": _song},
        ),
        Corpus(
            "c-clue",
            "jizijing/C-CLUE",
            "f72f21a84e48079927fce7094d5f4195d8e9bf0c",
            credit="a crowd, for Tianjin University",
            terms="CC BY-SA 4.0, by its release announcement",
            without_it="only the source named c-clue is lacking",
            readers={"ner": histories.c_clue},
        ),
        Corpus(
            "chisiec",
            "tangxuemei1995/CHisIEC",
            "646a771064f3cfb3507b419949ba45faf3c63bdb",
            credit="Tang et al. (2024), Peking University",
            terms="none stated; its authors ask to be cited",
            without_it="the ready model histories cannot be made again",
            readers={"ner": histories.chisiec},
        ),
        Corpus(
            "shiji",
            "kanripo/KR2a0001",
            "12fa80e33407e627846d1bfcb428be0a9dca43c2",
            credit="a language model, in part, for this workbook, on the Kanseki Repository's text",
            terms="none stated; the text is from about 90 BC",
            without_it="notebook 11 reads no real chapter, and the ready model histories cannot be made again",
            readers={"ner": shiji.shiji},
            is_book=True,
            gives_way=True,
        ),
    ]
}


def available(name: str) -> str:
    """Return the name of this corpus, which is downloaded now if it must be. If that fails, return `sample`."""
    if paths.may_fetch() and CORPORA[name].missing():
        try:
            CORPORA[name].checked_folder()
        except UserError as error:
            log.warning("The sample stands in for %s. %s", name, error)
    return "sample" if CORPORA[name].missing() else name
