"""The settings that every task has. Each field is also a flag of `sagelib train`."""

import math
import typing
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, TypeVar

from sagelib.errors import UserError

BERT = "google-bert/bert-base-chinese"
PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")


def setting(default: Any, meaning: str, least: float = -math.inf, most: float = math.inf) -> Any:
    """Declare a setting. A saved model that lacks a new one gets its default, so that must change nothing."""
    return field(default=default, metadata={"meaning": meaning, "least": least, "most": most})


@dataclass(frozen=True)
class Settings:
    SHAPE: ClassVar[tuple[str, ...]] = ("encoder", "encoder_layers")  # fixed, once a model has been trained

    encoder: str = setting(BERT, "a Hub name or a folder")
    encoder_layers: int = setting(0, "use only this many of the encoder's layers, from the bottom; 0 for all", 0)
    frozen: bool = setting(False, "leave the encoder as it is, and compute its states once")
    epochs: int = setting(3, "passes over the training data", 1)
    batch_size: int = setting(16, "sentences in a step", 1)
    learning_rate: float = setting(5e-5, "AdamW's rate at its peak", 0, 1)
    warmup: float = setting(0.1, "share of the steps over which the rate rises; it then falls to zero", 0, 1)
    weight_decay: float = setting(0.01, "AdamW's decay, on matrices only", 0, 1)
    seed: int = setting(0, "for the first weights, the order of batches and dropout", 0, 2**32 - 1)

    def __post_init__(self) -> None:
        for item in fields(self):
            value, kind = getattr(self, item.name), typing.cast(type, item.type)
            if not isinstance(value, (int, float) if kind is float else kind):
                raise UserError(f"{item.name} must be of type {kind.__name__}, not {value!r}")
            least, most = item.metadata["least"], item.metadata["most"]
            if not isinstance(value, str) and not least <= value <= most:
                bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                raise UserError(f"{item.name} must be {bounds}, not {value}")

    def changed(self, **changes: Any) -> Self:
        if unknown := sorted(changes.keys() - vars(self).keys()):
            raise UserError(f"there is no setting {unknown[0]!r}; choose from {', '.join(vars(self))}")
        return replace(self, **changes)

    def continued(self) -> Self:
        """Return the default settings for training a model further, if it was trained with these."""
        return self

    def check_follows(self, earlier: "Settings") -> None:
        """Refuse to start from a model with the `earlier` settings, if these would not fit its weights."""
        for name in (*self.SHAPE, *["frozen"] * self.frozen):  # a frozen encoder may be thawed, but not the reverse
            if (new := getattr(self, name)) != (old := getattr(earlier, name)):
                raise UserError(f"{name} must stay {old}, as in the starting model, and cannot become {new}")


# How a model that finds spans is trained further, by default. data/results/README.md says why.
FEW_STEPS = {"epochs": 3, "batch_size": 8, "min_steps": 60, "dropout": 0.0}
REPLAY = "with --from, how firmly to keep the first model's answers on the sample's sentences; 0 for not at all"

AnySettings = TypeVar("AnySettings", bound=Settings)


class Presets(dict[str, AnySettings]):
    """A task's named sets of settings."""

    def choose(self, name: str, **changes: Any) -> AnySettings:
        """Return the settings for `train`.

        Args:
            name: the name of a preset, such as `quick`.
            changes: new values for any of its settings, such as `seed=1`.
        """
        if name not in self:
            raise UserError(f"there is no preset {name!r}; choose from {', '.join(self)}")
        return self[name].changed(**changes)
