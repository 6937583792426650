"""The folder of a saved model, for any task. docs/formats.md describes it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from sagelib import hub
from sagelib.encoder import Encoder
from sagelib.errors import UserError, first_line
from sagelib.settings import AnySettings, Settings
from sagelib.storage.files import atomic, recover, write_json

FORMAT_VERSION = 2
CARD, WEIGHTS, ENCODER, PARTNER = "model.json", "weights.safetensors", "encoder", "partner"


def check_target(folder: Path) -> None:
    """Refuse, before any training, a place where saving would fail or would replace anything but a model."""
    recover(folder)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        try:
            card = read_card(folder)
        except UserError:
            raise UserError(f"{folder} exists and is not a model that may be replaced; choose another folder") from None
        own = {CARD, WEIGHTS, ENCODER, ".DS_Store"}
        if card.get("has_partner"):
            check_target(folder / PARTNER)
            own.add(PARTNER)
        if others := sorted({file.name for file in folder.iterdir()} - own):
            raise UserError(f"{folder} holds {others[0]} beside its model; move it out, or choose another folder")
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)


def save(
    folder: Path, card: dict[str, Any], settings: Settings, encoder: Encoder, head: nn.Module, partner: Any = None
) -> None:
    """Write the card, the layers on top of the encoder, the encoder itself unless it was frozen, and any partner."""
    check_target(folder)
    card = {"format_version": FORMAT_VERSION, **card, "settings": settings.recorded()}
    try:
        with atomic(folder) as new:
            new.mkdir()
            if settings.frozen:
                card["encoder_fingerprint"] = encoder.fingerprint
            else:
                encoder.save(new / ENCODER)
            if partner:
                card["has_partner"] = True
                partner.save(new / PARTNER)
            save_file({name: tensor.cpu().contiguous() for name, tensor in head.state_dict().items()}, new / WEIGHTS)
            write_json(new / CARD, card)
    except (OSError, SafetensorError, UserError) as error:
        raise UserError(f"{folder} could not be saved ({first_line(error)}), and is as it was") from None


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


@contextmanager
def opened(folder: Path, task: str) -> Iterator[dict[str, Any]]:
    """The card of a model of this task. A field that is missing or malformed when read inside is reported as damage."""
    card = read_card(folder)
    if card.get("task") != task:
        raise UserError(f"{folder} is a model for the task {card.get('task')}, and not for {task}")
    try:
        yield card
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{folder / CARD} is damaged ({error!r})") from None


def is_finished(folder: Path, settings: Settings) -> bool:
    """Whether a run is there and was not interrupted. If not, the folder is checked as the place to save one."""
    check_target(folder)
    history = read_card(folder).get("history") if (folder / CARD).exists() else None
    return isinstance(history, list) and len(history) == settings.epochs


def load_encoder(
    folder: Path, card: dict[str, Any], settings: AnySettings, moved_to: str | None
) -> tuple[AnySettings, Encoder]:
    """The model's encoder, and its settings with the place where a frozen encoder was found."""
    if not settings.frozen:
        if moved_to:
            raise UserError(f"{folder} has its own fine-tuned encoder, and cannot use another")
        if not (folder / ENCODER).is_dir():
            raise UserError(f"{folder} is damaged: its folder {ENCODER} is missing")
        return settings, Encoder(str(folder / ENCODER))
    settings = replace(settings, encoder=hub.portable(moved_to or settings.encoder))
    encoder = Encoder(settings.encoder, settings.encoder_layers)
    if encoder.fingerprint != card.get("encoder_fingerprint"):
        raise UserError(f"{settings.encoder} is not the encoder that {folder} was trained on: its weights differ")
    return settings, encoder


def load_weights(folder: Path, head: nn.Module) -> None:
    try:
        head.load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise UserError(f"{folder / WEIGHTS} is damaged ({first_line(error)})") from None
