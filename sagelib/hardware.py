"""Which device to compute on, and in what precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from sagelib.errors import UserError
from sagelib.settings import PRECISIONS

TRAINING_ADVICE = "Lower batch_size (--batch-size) or encoder_layers (--encoder-layers), or use the quick preset."

# On a CPU, bf16 compiles a kernel for each shape of matrix, and every packed batch has a new shape. Keeping the
# default 1,024 of them only wastes memory. These are read at the first product.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto") -> "Hardware":
        """The fastest device here, in half precision only where that is native: emulating it is slower than fp32."""
        available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        available += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
        name = {"auto": available[0], "cuda": "cuda:0"}.get(device, device)
        if name not in available:
            raise UserError(f"there is no device {device!r} here, only {', '.join(available)}; see `sagelib doctor`")
        if precision not in PRECISIONS:
            raise UserError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
        chosen = torch.device(name)
        return cls(chosen, _native_precision(chosen) if precision == "auto" else precision)

    def autocast(self) -> torch.autocast:
        """Inside this, matrix products run in half precision while the weights stay in fp32."""
        half = torch.float16 if self.precision == "fp16" else torch.bfloat16
        # A context that is switched off is opened on the CPU, as not every device has one.
        return (
            torch.autocast(self.device.type, half) if self.precision != "fp32" else torch.autocast("cpu", enabled=False)
        )

    def __str__(self) -> str:
        if self.device.type == "cuda":
            return f"{torch.cuda.get_device_name(self.device)}, {self.precision}"
        name = "Apple GPU" if self.device.type == "mps" else f"CPU with {torch.get_num_threads()} threads"
        return f"{name}, {self.precision}"


def _native_precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device) >= (8, 0) else "fp16"
    return "bf16" if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "fp32"


@contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """Turn running out of memory, which each device reports in its own way, into what to do about it."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        signs = ("out of memory", "can't allocate memory", "not enough memory")
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs):
            raise UserError(f"Out of memory. {advice}") from None
        raise
