"""What is here, and how to fix the rest. Nothing is downloaded or changed."""

import importlib.util
import platform
import shutil
import subprocess
from collections.abc import Iterator
from importlib import metadata
from typing import NamedTuple

from sagelib import paths
from sagelib.cli.resources import FIRST, RESOURCES
from sagelib.corpora.public import CORPORA
from sagelib.syntax.parsers import Parser

PACKAGES = ("sagelib", "torch", "transformers", "spacy", "spacy-pkuseg", "ltp", "matplotlib", "jupyterlab")
REINSTALL = "Delete .venv, and run `python workbook.py setup`."


class Finding(NamedTuple):
    topic: str
    detail: str
    remedy: str = ""

    def __str__(self) -> str:
        line = f"{'FIX' if self.remedy else 'ok':<5}{self.topic:<26}{self.detail}"
        return f"{line}\n{'':<31}{self.remedy}" if self.remedy else line


def examine() -> Iterator[Finding]:
    yield Finding("python", f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    for package in PACKAGES:
        try:
            yield Finding(package, metadata.version(package))
        except metadata.PackageNotFoundError:
            yield Finding(package, "not installed", REINSTALL)
    yield _device()
    if importlib.util.find_spec("noto_cjk_sans_otc"):
        yield Finding("font", "Noto Sans CJK SC, for Chinese in plots")
    else:
        yield Finding("font", "not installed, so plots show Chinese as boxes", REINSTALL)
    for name, resource in RESOURCES.items():
        if resource.is_here():
            yield Finding(f"{name} files", resource.what)
        elif name not in FIRST and not (name in CORPORA and not CORPORA[name].missing()):
            yield Finding(f"{name} files", f"not here yet (`sagelib fetch {name}`): {resource.what}")
        else:
            remedy = f"Run `sagelib fetch {name}`. Without it, {resource.without_it}."
            yield Finding(f"{name} files", f"missing or faulty: {resource.what}", remedy)
    yield Finding("parser", f"{Parser.named('auto')} is the automatic choice")
    yield Finding("corpora", f"{paths.corpora()} (SAGELIB_DATA)")
    yield Finding("models", f"{paths.models()} (SAGELIB_MODELS), then Hugging Face's cache")
    yield Finding("cache", f"{paths.cache()} (SAGELIB_CACHE)")


def _device() -> Finding:
    try:
        import torch

        from sagelib.hardware import CUDA_REMEDY, OLD_GPU, Hardware, fault_of, gpus
    except (ImportError, OSError) as error:
        return Finding("device", f"torch does not load ({error})", REINSTALL)
    faults = {gpu: fault_of(gpu) for gpu in gpus()}
    hardware = Hardware.choose(next((gpu for gpu, fault in faults.items() if not fault), "cpu"))
    if hardware.device.type == "cpu" and (fault := faults.get("cuda:0")):
        return Finding("device", f"{hardware}. There is a GPU, but it fails ({fault}).", f"{OLD_GPU} {CUDA_REMEDY}")
    if hardware.device.type == "cpu" and (gpu := _nvidia_gpu()):
        cause = f"needs a driver for CUDA {torch.version.cuda}" if torch.version.cuda else "is a CPU-only build"
        return Finding("device", f"{hardware}. There is a GPU, {gpu}, but this torch {cause}.", CUDA_REMEDY)
    return Finding("device", str(hardware))


def _nvidia_gpu() -> str:
    """The name of a GPU that the driver sees, whether or not torch does."""
    if not (tool := shutil.which("nvidia-smi")):
        return ""
    command = [tool, "--query-gpu=name", "--format=csv,noheader"]
    try:
        names = subprocess.check_output(command, encoding="utf-8", errors="replace", timeout=10)
    except (OSError, subprocess.SubprocessError):
        return ""
    return names.strip().partition("\n")[0]
