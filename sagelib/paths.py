"""Where things live. Each folder can be moved with an environment variable."""

import os
from pathlib import Path

import platformdirs


def expanded(path: str | os.PathLike[str]) -> Path:
    """A path as a user gave it, with `~` for their home. A name such as Excel's ~$book.xlsx stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises an error for such a name)


def cache() -> Path:
    return _folder("SAGELIB_CACHE", platformdirs.user_cache_path("sagelib", appauthor=False))


def corpora() -> Path:
    return _folder("SAGELIB_DATA", _downloads() / "corpora")


def models() -> Path:
    return _folder("SAGELIB_MODELS", _downloads() / "models")


def bundled(name: str) -> Path:
    """`data` or `notebooks`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / name


def _downloads() -> Path:
    """A copy of the workbook that was packed for a classroom carries its own."""
    packed = Path(__file__).parents[1] / "offline"
    return packed if (packed / "models").is_dir() else cache()


def _folder(variable: str, default: Path) -> Path:
    return expanded(os.environ.get(variable) or default)


def may_fetch() -> bool:
    """Return whether a corpus or a parser may be downloaded unasked, when it is first needed."""
    return os.environ.get("SAGELIB_OFFLINE", "") in ("", "0")
