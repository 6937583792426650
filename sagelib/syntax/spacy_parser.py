"""spaCy's Chinese parser: getting its model, and running it."""

import importlib.util
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from sagelib import paths
from sagelib.errors import UserError, first_line
from sagelib.storage.downloads import download
from sagelib.storage.files import atomic, saving
from sagelib.syntax.tree import Tree

log = logging.getLogger(__name__)

PACKAGE, VERSION = "zh_core_web_md", "3.8.0"
DEFAULT_MODEL = f"{PACKAGE}-{VERSION}"
URL = f"https://github.com/explosion/spacy-models/releases/download/{DEFAULT_MODEL}/{DEFAULT_MODEL}-py3-none-any.whl"
SHA256 = "88da9b2d4b766e5a31383c760e014155a436e036ef4e3583af3f37f4bb9df491"  # as its makers publish it
CONDA_TIMEOUT = 600  # seconds; conda reads a whole channel's index first


def find(model: str = DEFAULT_MODEL) -> Path | None:
    """The model's folder: as given, under SAGELIB_MODELS, or inside the package that `spacy download` installs."""
    folders = [paths.expanded(model), paths.models() / model]
    if (package := importlib.util.find_spec(PACKAGE)) and package.origin:
        folders.append(Path(package.origin).parent / model)
    return next((folder for folder in folders if (folder / "config.cfg").is_file()), None)


def locate(model: str) -> Path:
    if model == DEFAULT_MODEL and paths.may_fetch():
        fetch()
    if folder := find(model):
        return folder
    raise UserError(f"spaCy's model {model} is not here. `sagelib fetch spacy` gets {DEFAULT_MODEL}.")


def load(folder: Path) -> Callable[[list[str]], list[Tree]]:
    import spacy

    try:
        nlp = spacy.load(folder, exclude=["ner", "senter"])
    except (OSError, ValueError) as error:
        raise UserError(f"spaCy cannot load {folder} ({first_line(error)}). Delete it and fetch it again.") from None

    def parse(texts: list[str]) -> list[Tree]:
        docs = [nlp.make_doc(text) for text in texts]
        for doc in docs:
            for token in doc:
                token.is_sent_start = token.i == 0  # one sentence, and so one root
        return [
            Tree(
                doc.text,
                words=tuple(token.text for token in doc),
                heads=tuple(0 if token.head == token else token.head.i + 1 for token in doc),
                relations=tuple(token.dep_ for token in doc),
                tags=tuple(token.pos_ or "_" for token in doc),
                scheme="spacy",
            )
            for doc in nlp.pipe(docs)
        ]

    return parse


def fetch() -> None:
    """Get the model from its makers or, failing that, from conda-forge, whose programs check its hash."""
    if find():
        return
    target, failures = paths.models() / DEFAULT_MODEL, []
    for source in (_from_makers, _from_conda_forge):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            try:
                source(Path(scratch))
            except UserError as error:
                failures.append(str(error))
                continue
            if config := next(Path(scratch).rglob(f"{DEFAULT_MODEL}/config.cfg"), None):
                with saving(target), atomic(target) as new:
                    shutil.copytree(config.parent, new)
                return
            failures.append(f"The download held no {DEFAULT_MODEL}.")
    raise UserError(
        f"{' '.join(failures)} Install micromamba, mamba or conda and try again, or unzip that wheel on another "
        f"computer and copy its folder {DEFAULT_MODEL} to {target}."
    )


def _from_makers(scratch: Path) -> None:
    log.info("  downloading %s", URL)
    download(URL, scratch / "model.zip", SHA256)
    shutil.unpack_archive(scratch / "model.zip", scratch)


def _from_conda_forge(scratch: Path) -> None:
    # A shell's conda is often a function, with its program named only in these variables.
    names = ["micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE")]
    tool = next((path for name in names if name and (path := shutil.which(name))), None)
    if tool is None:
        raise UserError("There is no conda program here to ask conda-forge with.")
    log.info("  asking conda-forge for %s, through %s", DEFAULT_MODEL, Path(tool).name)
    command = [tool, "create", "--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"]
    command += ["--prefix", str(scratch / "env"), f"spacy-model-{PACKAGE}={VERSION}"]
    try:
        subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL, timeout=CONDA_TIMEOUT)
    except (OSError, subprocess.SubprocessError):
        raise UserError(f"{Path(tool).name} could not get it from conda-forge either.") from None
