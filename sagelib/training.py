"""The training loop. It knows no model: a task gives it examples, a loss and a dev score."""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from sagelib.encoder.allocator import keep_freed_memory
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.progress import progress
from sagelib.settings import Settings

log = logging.getLogger(__name__)

Example = TypeVar("Example")


def fit(
    model: nn.Module,
    examples: Sequence[Example],
    loss_of: Callable[[list[Example]], Tensor],
    dev_score: Callable[[], float],
    settings: Settings,
    hardware: Hardware,
) -> list[dict[str, float]]:
    """Train `model`, leave it as it was after its best epoch on dev, and return a row of history for each epoch.

    After Ctrl-C the history is shorter than `settings.epochs`, and the model is the best so far.
    """
    keep_freed_memory()
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    steps = settings.epochs * math.ceil(len(examples) / settings.batch_size)
    optimizer, schedule = make_optimizer(weights, settings, steps)
    scaler = torch.GradScaler(hardware.device.type, enabled=hardware.precision == "fp16")  # lest gradients underflow
    order, shuffle = list(examples), random.Random(settings.seed).shuffle
    history: list[dict[str, float]] = []
    best_score, best_weights, started = -math.inf, [], time.perf_counter()

    try:
        with progress("Training", steps, "step") as bar:
            for epoch in range(1, settings.epochs + 1):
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
                score, mean_loss = dev_score(), total.item() / len(order)
                if score > best_score:
                    best_score, best_weights = score, [weight.detach().to("cpu", copy=True) for weight in weights]
                seconds = round(time.perf_counter() - started, 1)
                history.append({"epoch": epoch, "train_loss": mean_loss, "dev_score": score, "seconds": seconds})
                bar.clear()
                log.info("Epoch %d of %d: loss %.3f, dev score %.4f", epoch, settings.epochs, mean_loss, score)
    except KeyboardInterrupt:
        if not history:
            raise
        log.warning("Interrupted in epoch %d. Keeping the best model so far.", len(history) + 1)

    with torch.no_grad():
        for weight, best in zip(weights, best_weights, strict=True):
            weight.copy_(best)
    model.zero_grad()
    model.eval()
    return history


def make_optimizer(
    weights: list[nn.Parameter], settings: Settings, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    """AdamW, with a rate that rises in a straight line during the warm-up and then falls in one."""
    groups = [
        {"params": [weight for weight in weights if weight.ndim > 1], "weight_decay": settings.weight_decay},
        {"params": [weight for weight in weights if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=settings.learning_rate, fused=True)
    rise = max(1, round(settings.warmup * steps))

    def share_of_peak(step: int) -> float:
        return min((step + 1) / rise, (steps - step) / max(1, steps - rise))

    return optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_peak)
