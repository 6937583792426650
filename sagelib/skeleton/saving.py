"""The folder of a saved model, for any task. docs/formats.md describes it."""

from collections.abc import Iterator, Mapping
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
from sagelib.storage.card import CARD, FORMAT_VERSION, read_card
from sagelib.storage.files import atomic, check_writable, file_hash, recover, write_json

WEIGHTS, ENCODER = "weights.safetensors", "encoder"


def check_target(folder: Path) -> None:
    """Refuse, before any training, a place where saving would fail or would replace anything but a model."""
    recover(folder)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        try:
            card = read_card(folder)
        except UserError:
            raise UserError(f"{folder} exists and is not a model that may be replaced; choose another folder") from None
        for name in (inner := inner_names(card)):
            check_target(folder / name)
        if others := sorted({file.name for file in folder.iterdir()} - {CARD, WEIGHTS, ENCODER, ".DS_Store", *inner}):
            raise UserError(f"{folder} holds {others[0]} beside its model; move it out, or choose another folder")
    check_writable(folder)


def save(
    folder: Path, card: dict[str, Any], settings: Settings, encoder: Encoder, head: nn.Module, inner: Mapping[str, Any]
) -> None:
    """Write the card, the head, the encoder unless it was frozen, and each `inner` model in a folder of its name."""
    check_target(folder)
    card = {"format_version": FORMAT_VERSION, **card, "settings": vars(settings)}
    try:
        with atomic(folder) as new:
            new.mkdir()
            if settings.frozen:
                card["encoder_fingerprint"] = encoder.fingerprint
            else:
                encoder.save(new / ENCODER)
            for name, model in inner.items():
                card[f"has_{name}"] = True
                model.save(new / name)
            # Copies, since safetensors refuses layers that share their weights.
            save_file(
                {name: x.to("cpu", copy=True).contiguous() for name, x in head.state_dict().items()}, new / WEIGHTS
            )
            card["sha256"] = {file.relative_to(new).as_posix(): file_hash(file) for file in _weight_files(new)}
            write_json(new / CARD, card)
    except (OSError, SafetensorError, UserError) as error:
        raise UserError(f"{folder} could not be saved ({first_line(error)}), and is as it was") from None


def inner_names(card: dict[str, Any]) -> list[str]:
    return [key.removeprefix("has_") for key in card if key.startswith("has_")]


def checked_card(folder: Path, task: str) -> dict[str, Any]:
    """Return the card of a model of this task, with the fields that older formats lack, if its files are whole."""
    card = read_card(folder)
    if card.get("task") != task:
        raise UserError(f"{folder} is a model for the task {card.get('task')}, and not for {task}")
    with undamaged(folder):
        card["history"] = [dict(row) for row in card["history"]]
        card["class"] = str(card["architecture"]["name"]) if "architecture" in card else None
        card["outputs"] = list(map(float, card["outputs"])) if "outputs" in card else None
        card["texts"] = {split: frozenset(str(keys).split()) for split, keys in dict(card.get("texts", {})).items()}
        hashes = dict(card.get("sha256", {}))
    for file in _weight_files(folder):
        if (saved := hashes.get(file.relative_to(folder).as_posix())) and saved != file_hash(file):
            raise UserError(f"{file} is damaged: it is not the file that was saved. Copy it again, or train again.")
    return card


@contextmanager
def undamaged(folder: Path) -> Iterator[None]:
    """Report a field of the card that is missing or malformed, when it is read inside this, as damage."""
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{folder / CARD} is damaged ({error!r})") from None


def _weight_files(folder: Path) -> list[Path]:
    return [*folder.glob(WEIGHTS), *sorted(folder.glob(f"{ENCODER}/*.safetensors"))]


def load_encoder(
    folder: Path, card: dict[str, Any], settings: AnySettings, moved_to: str | None
) -> tuple[AnySettings, Encoder]:
    """The model's encoder, and its settings with the place where a frozen encoder was found."""
    if not settings.frozen:
        if moved_to:
            raise UserError(f"{folder} has its own fine-tuned encoder, and cannot use another")
        if not (folder / ENCODER).is_dir():
            raise UserError(f"{folder} is damaged: its folder {ENCODER} is missing")
        encoder = Encoder(str(folder / ENCODER))
        if "sha256" not in card and any(weight.isnan().any() for weight in encoder.parameters()):
            raise UserError(f"{folder / ENCODER} is damaged: some of its weights are not numbers")
        return settings, encoder
    settings = replace(settings, encoder=hub.portable(moved_to or settings.encoder))
    encoder = Encoder(settings.encoder, settings.encoder_layers)
    if encoder.fingerprint != card.get("encoder_fingerprint"):
        raise UserError(f"{settings.encoder} is not the encoder that {folder} was trained on: its weights differ")
    return settings, encoder


def load_weights(folder: Path, head: nn.Module) -> None:
    try:
        head.load_state_dict(weights := load_file(folder / WEIGHTS))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise UserError(f"{folder / WEIGHTS} is damaged ({first_line(error)})") from None
    if any(x.isnan().any() for x in weights.values()):  # the only sign, in a model that was saved with no hashes
        raise UserError(f"{folder / WEIGHTS} is damaged: some of its weights are not numbers")
