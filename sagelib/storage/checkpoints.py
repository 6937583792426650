"""The state of a run after its last whole epoch, from which it goes on exactly as if it had not stopped."""

import logging
import pickle
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from sagelib.errors import first_line
from sagelib.storage.files import atomic

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """One file. `trainers` are the optimizer and its like: whatever has `state_dict` and `load_state_dict`."""

    file: Path
    device: torch.device

    def beside(self, name: str) -> "Checkpoint":
        """For a second model that the same run trains."""
        return Checkpoint(self.file.with_stem(f"{self.file.stem}-{name}"), self.device)

    def save(self, trainers: Sequence[Any], history: list[dict[str, float]], *weights: Any) -> None:
        """Training goes on even if this fails."""
        random = {"cpu": torch.get_rng_state()}
        if self.device.type != "cpu":
            random[self.device.type] = torch.get_device_module(self.device).get_rng_state(self.device)
        state = {"trainers": [each.state_dict() for each in trainers], "random": random, "run": (history, *weights)}
        try:
            with atomic(self.file) as new:
                torch.save(state, new)
        except (OSError, RuntimeError) as error:
            log.warning("No checkpoint of this epoch could be saved in %s (%s).", self.file.parent, first_line(error))

    def resume(self, trainers: Sequence[Any]) -> Any:
        """Restore the trainers and the random numbers. Returns the history and the weights, or None if it has none."""
        if not self.file.exists():
            return None
        try:
            with zipfile.ZipFile(self.file) as archive:  # torch writes checksums, and does not check them
                if archive.testzip():
                    raise zipfile.BadZipFile
            state = torch.load(self.file, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, ValueError, pickle.UnpicklingError, zipfile.BadZipFile):
            log.warning("The checkpoint %s is damaged, so training starts again.", self.file)
            return None
        for trainer, saved in zip(trainers, state["trainers"], strict=True):
            if saved:  # the gradient scaler has a state only in fp16
                trainer.load_state_dict(saved)
        torch.set_rng_state(state["random"].pop("cpu"))
        if self.device.type in state["random"]:
            torch.get_device_module(self.device).set_rng_state(state["random"][self.device.type], self.device)
        log.warning("Resuming after epoch %d, from the checkpoint in %s.", len(state["run"][0]), self.file.parent)
        return state["run"]
