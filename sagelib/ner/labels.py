"""The labelled rows before training: what the model could not learn of them, and copies without punctuation."""

import logging
from collections.abc import Sequence

import pandas as pd

from sagelib.errors import UserError, excerpt
from sagelib.formats.sentences import holds_any, stops
from sagelib.ner.entities import Entity, unpunctuated
from sagelib.ner.formats import check_spellings
from sagelib.ner.partial import nests
from sagelib.ner.presets import PointerSettings
from sagelib.pointer.windows import windows
from sagelib.storage.files import digest

log = logging.getLogger(__name__)


def checked_types(rows: pd.DataFrame, settings: PointerSettings, earlier: Sequence[str]) -> list[str]:
    """The types to learn: those of the starting model, if any, and then the train rows' new ones."""
    types = sorted({entity.type for entities in rows["entities"][rows["split"] == "train"] for entity in entities})
    if not (types or settings.replay):
        raise UserError("the training sentences hold no entities")
    for text, entities in zip(rows["text"], rows["entities"], strict=True):
        _check_lengths(text, entities, settings.window)
    _warn_of_what_is_never_predicted(rows, settings)
    new = [kind for kind in types if kind not in earlier]
    if earlier and new:
        check_spellings([*earlier, *new], {})
        log.warning("Adding to the model's types (%s): %s.", ", ".join(earlier), ", ".join(new))
    return [*earlier, *new]


def bare_copies(rows: pd.DataFrame, share: float) -> pd.DataFrame:
    """A share of the rows without their punctuation. They are chosen by a hash, and so are the same for every seed."""
    chosen = rows.sort_values("text", key=lambda texts: texts.map(digest), kind="stable")[: round(share * len(rows))]
    copies = pd.DataFrame(map(unpunctuated, chosen["text"], chosen["entities"]), chosen.index, ["text", "entities"])
    return chosen.assign(**copies)[copies["text"] != ""]


def _check_lengths(text: str, entities: list[Entity], size: int) -> None:
    for start, end, _, name in (entity for entity in entities if len(entity.entity) > size // 2):
        if not any(w.answers_for(start, end) and w.start <= start and end < w.end for w in windows(len(text), size)):
            raise UserError(f"the entity {excerpt(name)} has {len(name)} characters; set window to twice that")


def _warn_of_what_is_never_predicted(rows: pd.DataFrame, settings: PointerSettings) -> None:
    pairs = zip(map(stops, rows["text"]), rows["entities"], strict=True)
    if across := [e.entity for ends, entities in pairs for e in entities if holds_any(ends, *e[:2])]:
        log.warning("Entities that hold the end of a sentence, such as %s, are never predicted.", excerpt(across[0]))
    if settings.flat and nests(rows["entities"]):
        log.warning("These labels nest, and this model is flat. To find nested names, add --no-flat (flat=False).")
