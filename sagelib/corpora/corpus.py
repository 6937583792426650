"""A public corpus at a pinned commit: checking its files, and downloading them."""

import functools
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from sagelib import paths
from sagelib.errors import UserError
from sagelib.formats.layout import Record
from sagelib.progress import progress
from sagelib.storage.downloads import download
from sagelib.storage.files import file_hash

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    name: str
    repository: str  # on GitHub
    commit: str
    credit: str  # who labelled it
    terms: str
    without_it: str = ""  # what `doctor` and `fetch` say is lost
    readers: Mapping[str, Callable[[Path], Iterable[Record]]] = field(default_factory=dict)  # by task
    is_book: bool = False  # its rows are sentences already, and a part of it may be named by its chapters
    gives_way: bool = False  # to a folder of its name, which a user may well have. `NAME:` is always the corpus

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """Each file's path in the repository, and its SHA-256."""
        listing = (paths.bundled("data") / "checksums" / f"{self.name}.txt").read_text("utf-8")
        return {file: sha256 for sha256, file in map(str.split, listing.splitlines())}

    @property
    def folder(self) -> Path:
        return paths.corpora() / self.name

    def missing(self) -> list[str]:
        return [file for file in self.files if not (self.folder / file).is_file()]

    def faulty(self) -> list[str]:
        """The files that are missing, or that differ from the pinned ones."""
        return [
            file
            for file, sha256 in self.files.items()
            if not (self.folder / file).is_file() or file_hash(self.folder / file) != sha256
        ]

    def checked_folder(self) -> Path:
        """Return its folder, into which any missing files are first downloaded. A changed file is left as it is."""
        if paths.may_fetch() and (missing := self.missing()):
            log.info("Fetching %s, labelled by %s; terms: %s.", self.name, self.credit, self.terms)
            self._download(missing)
        if faulty := self.faulty():
            raise UserError(f"{self.folder / faulty[0]} is missing or was changed. Run `sagelib fetch {self.name}`.")
        return self.folder

    def fetch(self) -> None:
        self._download(self.faulty())

    def _download(self, files: list[str]) -> None:
        host = (os.environ.get("SAGELIB_MIRROR") or "https://raw.githubusercontent.com").rstrip("/")
        base = f"{host}/{self.repository}/{self.commit}"
        log.info("  downloading from %s", base)
        try:
            with ThreadPoolExecutor(8) as pool:  # after a failure, `map` drops the downloads that have not begun
                work = pool.map(lambda file: download(f"{base}/{file}", self.folder / file, self.files[file]), files)
                list(progress("Downloading", len(files), "file", work))
        except UserError as error:
            raise UserError(
                f"{error} `sagelib fetch {self.name}` goes on from the files that are here. If it cannot reach them, "
                "set SAGELIB_MIRROR to a mirror of raw.githubusercontent.com, or copy the files of "
                f"github.com/{self.repository} into {self.folder}."
            ) from None
