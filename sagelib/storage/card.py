"""The card of a saved model, which says what the model is. Reading it imports no torch."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from sagelib import paths
from sagelib.errors import UserError
from sagelib.storage.files import recover

FORMAT_VERSION = 4
CARD = "model.json"


def ready_models() -> dict[str, Path]:
    """Return the folder of each model that comes with the project, by its name."""
    return {card.parent.name: card.parent for card in sorted(paths.bundled("data").glob(f"models/*/{CARD}"))}


def model_folder(name: str | os.PathLike[str]) -> Path:
    """Return the folder of a saved model or of a ready one. A saved model wins over a ready one of the same name."""
    folder, ready = paths.expanded(name), ready_models()
    recover(folder)
    if (folder / CARD).is_file():
        return folder
    if str(name) not in ready:
        raise UserError(f"{name} is not a saved model, as it has no {CARD}, nor a ready one ({', '.join(ready)})")
    return ready[str(name)]


def read_card(folder: Path) -> dict[str, Any]:
    recover(folder)
    if not (folder / CARD).is_file():
        raise UserError(f"{folder} is not a saved model: it has no {CARD}")
    try:
        card = json.loads((folder / CARD).read_bytes())
        newer = card["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{folder / CARD} is damaged, or is not sagelib's") from None
    if newer:
        raise UserError(f"{folder} was saved by a newer sagelib (format {card['format_version']}); update the workbook")
    return card


def card_if_any(folder: Path) -> dict[str, Any]:
    """Return the card of the model in a folder, or {} if it holds none."""
    with suppress(UserError):
        return read_card(folder)
    return {}


def is_finished(card: dict[str, Any]) -> bool:
    """Return whether this is the card of a model that was trained for all its epochs."""
    with suppress(KeyError, TypeError):
        return len(card["history"]) == card["settings"]["epochs"]
    return False
