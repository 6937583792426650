"""The public corpora: where each comes from, on what terms, and how it gets here."""

import functools
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sagelib import paths
from sagelib.errors import UserError
from sagelib.files import atomic
from sagelib.hub import TIMEOUT
from sagelib.progress import progress

log = logging.getLogger(__name__)

CCL_FOLDER = "dataset/subtask1-metaphor-recognition"


@dataclass(frozen=True)
class Corpus:
    name: str
    repository: str
    commit: str
    credit: str
    terms: str

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """Each file's path in the repository, and its SHA-256."""
        listing = (paths.bundled("data") / "checksums" / f"{self.name}.txt").read_text("utf-8")
        return {file: sha256 for sha256, file in map(str.split, listing.splitlines())}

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
        base, files = f"{host}/{self.repository}/{self.commit}", self.faulty()
        log.info("  downloading from %s", base)
        try:
            with ThreadPoolExecutor(8) as pool:  # after a failure, `map` drops the downloads that have not begun
                work = pool.map(lambda file: download(f"{base}/{file}", self.folder / file, self.files[file]), files)
                list(progress("Downloading", len(files), "file", work))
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
        ),
        Corpus(
            "csr",
            "cnunlp/Chinese-Simile-Recognition-Dataset",
            "ad4ccc3b8e0cfa4337b178ef6c155ed9f3c7be70",
            "Liu et al. (EMNLP 2018)",
            "none stated",
        ),
        Corpus(
            "ud-gsdsimp",
            "UniversalDependencies/UD_Chinese-GSDSimp",
            "eb3aed31ebb170897405ee5cd1db83a1a0b11864",
            "the Universal Dependencies contributors",
            "CC BY-SA 4.0",
        ),
        Corpus(
            "song-gaoseng-zhuan",
            "DILA-edu/biographies",
            "4e82453d38c5498dc0ad3fca5a6f4b752928ce47",
            "Zhiwei Xu and Chang Po-Yung of Dharma Drum, on CBETA's text",
            "CC BY-SA 3.0",
        ),
        Corpus(
            "c-clue",
            "jizijing/C-CLUE",
            "f72f21a84e48079927fce7094d5f4195d8e9bf0c",
            "a crowd, for Tianjin University",
            "CC BY-SA 4.0, by its release announcement",
        ),
    ]
}


def download(url: str, target: Path, sha256: str | None = None) -> None:
    """Save `url` as `target`, whole and with the right hash or not at all."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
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
