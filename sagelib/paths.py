"""Where things live. Each folder can be moved with an environment variable."""

import os
from pathlib import Path

import platformdirs


def cache() -> Path:
    return _folder("SAGELIB_CACHE", platformdirs.user_cache_path("sagelib", appauthor=False))


def corpora() -> Path:
    return _folder("SAGELIB_DATA", cache() / "corpora")


def models() -> Path:
    return _folder("SAGELIB_MODELS", cache() / "models")


def bundled(name: str) -> Path:
    """`data` or `notebooks`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / name


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
