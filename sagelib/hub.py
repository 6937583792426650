"""From a model's name to a folder on this computer."""

import hashlib
import logging
import re
from pathlib import Path

from sagelib import paths
from sagelib.errors import UserError, first_line
from sagelib.progress import notebook_bar
from sagelib.storage.downloads import TIMEOUT, about_proxy
from sagelib.storage.files import file_hash

log = logging.getLogger(__name__)

_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ["model.safetensors", "model-*.safetensors", "pytorch_model.bin"]  # the first that a model has is used


def find(name: str) -> Path | None:
    """The model's folder if it is here already: `name` itself, under SAGELIB_MODELS, or in Hugging Face's cache."""
    for folder in (paths.expanded(name), paths.models() / name):
        if folder.is_dir():
            return folder
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(name, allow_patterns=_SMALL_FILES, local_files_only=True))
    except (OSError, ValueError):
        return None
    # The weights are downloaded last, so a folder that has them is complete.
    return folder if any(any(folder.glob(pattern)) for pattern in _WEIGHTS) else None


def get(name: str) -> Path:
    """The model's folder, downloaded from the Hub (or from HF_ENDPOINT) if it is not here yet."""
    if folder := find(name):
        return folder
    from huggingface_hub import model_info, snapshot_download

    try:
        files = [Path(file.rfilename) for file in model_info(name, timeout=TIMEOUT).siblings]
        weights = next((pattern for pattern in _WEIGHTS if any(file.match(pattern) for file in files)), None)
        if weights is None:
            raise FileNotFoundError("it has no PyTorch weights")
        for patterns in (_SMALL_FILES, [weights]):
            snapshot = Path(snapshot_download(name, allow_patterns=patterns, tqdm_class=notebook_bar()))
            for file in files:
                if any(map(file.match, patterns)):
                    _check_hash(name, snapshot, file)
        return snapshot
    except Exception as error:  # its HTTP library, and so its errors, differ from one version to the next
        raise UserError(
            f"{name} is not a folder here and could not be downloaded ({first_line(error)}).{about_proxy()} "
            f"{remedy(name)}"
        ) from None


def _check_hash(name: str, folder: Path, file: Path) -> None:
    """Discard a file that lacks the hash that the Hub gives for it. The Hub's own client checks only its size."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    expected, path = get_hf_file_metadata(hf_hub_url(name, file.as_posix()), timeout=TIMEOUT).etag, folder / file
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", expected or ""):
        log.warning("This mirror gives no hash for %s of %s, so only its size was checked.", file, name)
        return
    if len(expected) == 64:
        found = file_hash(path)
    else:  # a small file has git's hash
        found = hashlib.sha1(b"blob %d\0" % path.stat().st_size + path.read_bytes()).hexdigest()
    if found != expected:
        for copy in {path.resolve(), path}:  # the cache links to its files, where the system allows that
            copy.unlink()
        raise ValueError(f"{file} did not have the expected hash, and was discarded")


def remedy(name: str) -> str:
    return (
        "Set HF_ENDPOINT to a mirror of huggingface.co (some also need HF_HUB_DISABLE_XET=1), "
        f"or put the model's files in {paths.models() / name}."
    )


def portable(name: str) -> str:
    """A name that means the same from any working folder: a Hub name as it is, a folder as its full path."""
    folder = paths.expanded(name)
    return str(folder.resolve()) if folder.is_dir() else name
