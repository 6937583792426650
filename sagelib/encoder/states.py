"""A frozen encoder gives the same states in every epoch and for every seed, so they are computed once."""

import logging
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from sagelib import paths
from sagelib.encoder import Encoder
from sagelib.encoder.allocator import limit_graph_cache
from sagelib.hardware import Hardware
from sagelib.progress import progress
from sagelib.storage.files import atomic, digest

log = logging.getLogger(__name__)

BATCH_TOKENS = 2048
AT_ONCE = 256  # examples that are tokenised and sorted by length together
KEPT_FILES = 4  # ccl2018's states take 0.3 GB, and song-gaoseng-zhuan's 1 GB
HANDED_ON = 120_000  # tokens, or 0.4 GB

_handed_on: dict[tuple[object, ...], Tensor] = {}  # by encoder, precision and tokens; the oldest first


def batches_by_length(lengths: Sequence[int], most: int = BATCH_TOKENS) -> Iterator[list[int]]:
    """Indices in batches of like length and bounded size, for work whose order does not matter."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > most:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def in_batches(examples: Iterable[Any]) -> Iterator[list[Any]]:
    """A stream of examples that have `tokens`, in such batches. Only a few are taken from it at a time."""
    waiting = iter(examples)
    while some := list(islice(waiting, AT_ONCE)):
        yield from in_parts(some, BATCH_TOKENS)


def in_parts(examples: list[Any], most: int) -> list[list[Any]]:
    """Return examples in parts of like length, each of at most so many tokens with its padding. 0 is for one part."""
    if not most:
        return [examples]
    return [[examples[n] for n in part] for part in batches_by_length([len(e.tokens) for e in examples], most)]


def hand_on(encoder: Encoder, ids: Sequence[list[int]], states: Tensor, hardware: Hardware) -> None:
    """Keep the latest states for `frozen_states`. SaGE's `quick` needs those that its parser has just computed."""
    for tokens, own in zip(ids, states.cpu().split(list(map(len, ids))), strict=True):
        _handed_on[(encoder.fingerprint, hardware.precision, *tokens)] = own
    excess = sum(map(len, _handed_on)) - HANDED_ON
    while excess > 0:
        excess -= len(_handed_on.pop(next(iter(_handed_on))))


def frozen_states(encoder: Encoder, ids: Sequence[list[int]], hardware: Hardware) -> Sequence[Tensor]:
    """Each sentence's [length, width] states, from the cache if this encoder has read these tokens before."""
    lengths = [len(tokens) for tokens in ids]
    path = paths.cache() / "states" / f"{digest(encoder.fingerprint, hardware.precision, ids)}.safetensors"
    with suppress(OSError, SafetensorError):  # absent or damaged
        stored = load_file(path)
        if stored.get("crc") == _checksum(stored["states"]):
            return stored["states"].split(lengths)

    packed = torch.empty(sum(lengths), encoder.width)
    states = packed.split(lengths)
    encoder.eval()
    with torch.no_grad(), hardware.autocast(), progress("Encoding", sum(lengths), "token") as bar:
        waiting = []
        for index, tokens in enumerate(ids):
            if (known := _handed_on.pop((encoder.fingerprint, hardware.precision, *tokens), None)) is None:
                waiting.append(index)
            else:
                states[index].copy_(known)
                bar.update(len(known))
        for numbers in batches_by_length([lengths[index] for index in waiting]):
            batch = [waiting[number] for number in numbers]
            limit_graph_cache(hardware.device)
            computed = encoder([ids[index] for index in batch]).cpu()
            for index, rows in zip(batch, computed.split([lengths[index] for index in batch]), strict=True):
                states[index].copy_(rows)
            bar.update(len(computed))
    _handed_on.clear()
    try:
        with atomic(path) as new:
            save_file({"states": packed, "crc": torch.tensor(_checksum(packed))}, new)
        for old in sorted(path.parent.glob("*.safetensors"), key=lambda file: file.stat().st_mtime)[:-KEPT_FILES]:
            old.unlink()
    except (OSError, SafetensorError) as error:
        log.warning("The cache of encoder states, %s, could not be updated (%s).", path.parent, error)
    return states


def _checksum(states: Tensor) -> int:
    return zlib.crc32(states.numpy().data)
