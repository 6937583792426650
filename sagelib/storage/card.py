"""The card of a saved model, which says what the model is. Reading it imports no torch."""

import json
from pathlib import Path
from typing import Any

from sagelib.errors import UserError
from sagelib.storage.files import recover

FORMAT_VERSION = 3
CARD = "model.json"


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
