"""The training loop. It knows no model: a task gives it examples, a loss and a dev score."""

import logging
import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle, islice
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.progress import progress
from sagelib.settings import Settings
from sagelib.storage.checkpoints import Checkpoint

log = logging.getLogger(__name__)

Example = TypeVar("Example")


def fit(
    model: nn.Module,
    examples: Sequence[Example],
    loss_of: Callable[[list[Example]], Tensor],
    dev_score: Callable[[], float] | None,
    settings: Settings,
    hardware: Hardware,
    checkpoint: Checkpoint | None = None,
    rates: Mapping[nn.Parameter, float] | None = None,
) -> list[dict[str, Any]]:
    """Train a model, and leave it as it was after its best epoch on dev.

    Args:
        model: its parameters that require gradients are trained.
        examples: the training set, in any form that `loss_of` takes.
        loss_of: gives the mean loss of a batch of examples.
        dev_score: gives the model's score on dev, where higher is better. With none, the last epoch is kept.
        settings: the epochs, the batch size, the optimizer's settings and the seed.
        hardware: the device and the precision.
        checkpoint: where to save the state after each epoch, and to resume from.
        rates: the learning rate of any parameters that have their own.

    Returns:
        A row of history for each epoch. After Ctrl-C there are fewer than `settings.epochs`.
    """
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    steps = settings.epochs * math.ceil(len(examples) / settings.batch_size)
    optimizer, schedule = make_optimizer(weights, settings, steps, rates)
    scaler = torch.GradScaler(hardware.device.type, enabled=hardware.precision == "fp16")  # prevents underflow
    order, shuffle = list(examples), random.Random(settings.seed).shuffle
    history, best_weights = [], {}
    if checkpoint and (saved := checkpoint.resume([optimizer, schedule, scaler])):
        history, best_weights, last_weights = saved
        restore(model, last_weights)
        for _ in history:  # each epoch shuffles the order that the one before left
            shuffle(order)
    started = time.perf_counter() - (history[-1]["seconds"] if history else 0)

    try:
        with progress("Training", steps - schedule.last_epoch, "step") as bar:
            for epoch in range(len(history) + 1, settings.epochs + 1):
                model.train()
                shuffle(order)
                total = torch.zeros((), device=hardware.device)
                for start in range(0, len(order), settings.batch_size):
                    batch = order[start : start + settings.batch_size]
                    with hardware.autocast():
                        loss = loss_of(batch)
                    scaler.scale(loss).backward()
                    scaler.unscale_(optimizer)
                    nn.utils.clip_grad_norm_(weights, 1.0)
                    scaler.step(optimizer)
                    scaler.update()
                    optimizer.zero_grad()
                    schedule.step()
                    total += loss.detach() * len(batch)
                    bar.update()
                if not total.isfinite():
                    raise UserError("The loss is no longer a number. Lower learning_rate, or use precision fp32.")

                model.eval()
                score, mean_loss = dev_score() if dev_score else None, total.item() / len(order)
                if score is None or all(score > row["dev_score"] for row in history):
                    best_weights = {name: x.detach().to("cpu", copy=True) for name, x in learned(model).items()}
                seconds = round(time.perf_counter() - started, 1)
                history.append({"epoch": epoch, "train_loss": mean_loss, "dev_score": score, "seconds": seconds})
                if checkpoint:
                    checkpoint.save([optimizer, schedule, scaler], history, best_weights, learned(model))
                bar.clear()
                on_dev = "" if score is None else f", dev score {score:.4f}"
                log.info("Epoch %d of %d: loss %.3f%s", epoch, settings.epochs, mean_loss, on_dev)
    except KeyboardInterrupt:
        if not history:
            raise
        log.warning("Interrupted in epoch %d. Keeping the best model so far.", len(history) + 1)

    restore(model, best_weights)
    model.zero_grad()
    model.eval()
    return history


def repeated(examples: list[Example], steps: int, settings: Settings) -> list[Example]:
    """A small training set with enough repeats that all the epochs together take this many steps."""
    lacking = max(0, steps * settings.batch_size // settings.epochs - len(examples))
    return [*examples, *islice(cycle(random.Random(settings.seed).sample(examples, len(examples))), lacking)]


def learned(model: nn.Module) -> dict[str, Tensor]:
    """All that training changes: the trainable parameters, and the buffers, such as batch norm's running means."""
    return {name: x for name, x in model.named_parameters() if x.requires_grad} | dict(model.named_buffers())


@torch.no_grad()
def restore(model: nn.Module, values: dict[str, Tensor]) -> None:
    for name, x in learned(model).items():
        x.copy_(values[name])


def make_optimizer(
    weights: list[nn.Parameter], settings: Settings, steps: int, rates: Mapping[nn.Parameter, float] | None = None
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    """AdamW, and a schedule of `steps` steps: a linear warm-up of the learning rate, then a linear decay to zero."""
    groups: list[dict[str, Any]] = []
    own_rates = [(rates or {}).get(weight, settings.learning_rate) for weight in weights]
    for rate in sorted(set(own_rates)):
        alike = [weight for weight, own in zip(weights, own_rates, strict=True) if own == rate]
        groups.append({"params": [w for w in alike if w.ndim > 1], "lr": rate, "weight_decay": settings.weight_decay})
        groups.append({"params": [w for w in alike if w.ndim <= 1], "lr": rate, "weight_decay": 0.0})
    optimizer = torch.optim.AdamW(groups, lr=settings.learning_rate, fused=True)
    rise = max(1, round(settings.warmup * steps))

    def share_of_peak(step: int) -> float:
        return min((step + 1) / rise, (steps - step) / max(1, steps - rise))

    return optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_peak)
