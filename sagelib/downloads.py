"""The public corpora: where each comes from, on what terms, and how it gets here."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from sagelib import paths
from sagelib.errors import UserError
from sagelib.files import atomic
from sagelib.hub import TIMEOUT

log = logging.getLogger(__name__)

CCL_FOLDER = "dataset/subtask1-metaphor-recognition"


@dataclass(frozen=True)
class Corpus:
    name: str
    repository: str
    commit: str
    credit: str
    terms: str
    files: dict[str, str]  # path in the repository: SHA-256

    @property
    def folder(self) -> Path:
        return paths.corpora() / self.name

    def is_present(self) -> bool:
        return all((self.folder / file).is_file() for file in self.files)

    def faulty(self) -> list[str]:
        """The files that are missing, or that differ from the pinned ones."""
        from pooch import file_hash

        return [
            file
            for file, sha256 in self.files.items()
            if not (self.folder / file).is_file() or file_hash(self.folder / file) != sha256
        ]

    def checked_folder(self) -> Path:
        if faulty := self.faulty():
            raise UserError(f"{self.folder / faulty[0]} is missing or was changed. Run `sagelib fetch {self.name}`.")
        return self.folder

    def fetch(self) -> None:
        host = (os.environ.get("SAGELIB_MIRROR") or "https://raw.githubusercontent.com").rstrip("/")
        for file in self.faulty():
            try:
                download(f"{host}/{self.repository}/{self.commit}/{file}", self.folder / file, self.files[file])
            except UserError as error:
                raise UserError(
                    f"{error} Set SAGELIB_MIRROR to a mirror of raw.githubusercontent.com, or copy the files of "
                    f"github.com/{self.repository} into {self.folder}."
                ) from None


CORPORA = {
    corpus.name: corpus
    for corpus in [
        Corpus(
            "ccl2018",
            "DUTIR-Emotion-Group/CCL2018-Chinese-Metaphor-Analysis",
            "e31f3c3252cbbb45ff6b08a7dfe8b3f474ef7925",
            "the CCL 2018 task organisers, Dalian University of Technology",
            "no commercial use",
            {
                f"{CCL_FOLDER}/train.xml": "534eab429c251b4760496433db33a74b48691d30a863d02303d586ab2b1fc89b",
                f"{CCL_FOLDER}/test_with_label.csv": "5f3191b2ab919921cdda22af6419f4b57c65f406063844273161ecb2c6439f5f",
            },
        ),
        Corpus(
            "csr",
            "cnunlp/Chinese-Simile-Recognition-Dataset",
            "ad4ccc3b8e0cfa4337b178ef6c155ed9f3c7be70",
            "Liu et al. (EMNLP 2018)",
            "none stated",
            {
                "Chinese-Simile-Recognition-Dataset.zip": (
                    "c3f12630dd8f3f89c46dec04609341e5395524945eb7025f2a262555a781d24a"
                )
            },
        ),
        Corpus(
            "ud-gsdsimp",
            "UniversalDependencies/UD_Chinese-GSDSimp",
            "eb3aed31ebb170897405ee5cd1db83a1a0b11864",
            "the Universal Dependencies contributors",
            "CC BY-SA 4.0",
            {"zh_gsdsimp-ud-test.conllu": "573f59b799b499a920d2d5bdc0e3c1dbd7bcacf86bdece4334ecbd03e21b6150"},
        ),
    ]
}


def download(url: str, target: Path, sha256: str | None = None) -> None:
    """Save `url` as `target`, whole and with the right hash or not at all."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    log.info("  downloading %s", url)
    try:
        with atomic(target) as new:
            pooch.retrieve(url, sha256, new.name, new.parent, downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
    except requests.HTTPError as error:
        raise UserError(f"{url} answered {str(error).partition(' for url')[0]}.") from None
    except requests.RequestException as error:
        raise UserError(f"{url} could not be downloaded ({type(error).__name__}).") from None
    except OSError as error:
        raise UserError(f"{target} could not be written ({error.strerror}).") from None
    except ValueError:
        raise UserError(f"{url} did not have the expected hash, and was discarded.") from None
