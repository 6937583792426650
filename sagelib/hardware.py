"""Which device to compute on, and in what precision."""

import logging
import os
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from sagelib.errors import UserError, first_line
from sagelib.settings import PRECISIONS

log = logging.getLogger(__name__)

OLD_GPU = "Its driver may need an update. A GTX 10xx or a V100 needs a torch for CUDA 12.6."
CUDA_REMEDY = "To change torch, run `python workbook.py setup --torch-index URL`, with a URL from pytorch.org."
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
        if precision not in PRECISIONS:
            raise UserError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
        if precision == "int8":
            if device not in ("auto", "cpu") or not has_onednn():
                raise UserError("int8 runs only on the device cpu, and needs an Intel or AMD processor with AVX2")
            device = "cpu"
        chosen = torch.device(_first_that_works() if device == "auto" else _named(device))
        return cls(chosen, _native_precision(chosen) if precision == "auto" else precision)

    def autocast(self) -> torch.autocast:
        """Inside this, matrix products run in half precision while the weights stay in fp32."""
        if half := {"fp16": torch.float16, "bf16": torch.bfloat16}.get(self.precision):
            return torch.autocast(self.device.type, half)
        return torch.autocast("cpu", enabled=False)  # on the CPU, as not every device has such a context

    def __str__(self) -> str:
        if self.device.type == "cuda":
            return f"{torch.cuda.get_device_name(self.device)}, {self.precision}"
        name = "Apple GPU" if self.device.type == "mps" else f"CPU with {torch.get_num_threads()} threads"
        return f"{name}, {self.precision}"


def has_onednn() -> bool:
    """Return whether the processor can run the faster linear layers, and int8."""
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def gpus() -> list[str]:
    """Those that torch counts. With an old driver, it counts some that it cannot use."""
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())] + ["mps"] * torch.backends.mps.is_available()


def fault_of(gpu: str) -> str:
    """Why it fails to run one small kernel, or nothing."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they say what the error does, at length
            (torch.ones(1, device=gpu) + 1).item()
    except Exception as error:  # its class depends on the cause, and on the build
        return first_line(error)
    return ""


def _first_that_works() -> str:
    for gpu in gpus():
        if not (fault := fault_of(gpu)):
            return gpu
        log.warning("Skipping the GPU %s, which cannot be used (%s). %s", gpu, fault, _remedy(gpu))
    if not torch.version.cuda and not gpus() and shutil.which("nvidia-smi"):
        log.warning("This computer has an NVIDIA driver, but the installed torch is CPU-only. %s", CUDA_REMEDY)
    return "cpu"


def _named(device: str) -> str:
    name = "cuda:0" if device == "cuda" else device
    if name != "cpu" and name not in gpus():
        raise UserError(f"there is no device {device!r} here, only {', '.join([*gpus(), 'cpu'])}; see `sagelib doctor`")
    if name != "cpu" and (fault := fault_of(name)):
        raise UserError(f"the device {device} cannot be used ({fault}). {_remedy(name)}")
    return name


def _remedy(gpu: str) -> str:
    return ("" if gpu == "mps" else f"{OLD_GPU} {CUDA_REMEDY} ") + "The CPU works in any case, as the device cpu."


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
