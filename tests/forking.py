"""Jupyter kernels that start at once. Each is a new process, forked from one that has imported only other libraries.

A kernel otherwise spends most of its life on importing torch and transformers. Windows and macOS get ordinary ones.
"""

import functools
import gc
import importlib
import logging
import multiprocessing
import os
import sys

LIBRARIES = ["ipykernel.kernelapp", "anywidget", "networkx", "openpyxl", "seaborn", "sklearn.metrics", "torch._dynamo"]
LIBRARIES += ["transformers.models.auto.tokenization_auto", "transformers.models.auto.modeling_auto"]
LIBRARIES += ["transformers.models.bert.modeling_bert", "IPython.core.completer", "ipykernel.debugger"]
CAN_FORK = sys.platform == "linux"
BRIEF = "SAGELIB_TEST_BRIEF"  # where this is set, an epoch has one batch, and the parser tries and replays less


class Forked:
    """Stands for the `Popen` that jupyter_client makes."""

    stdin = stdout = stderr = None

    def __init__(self, command, env, cwd=None, **_):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(LIBRARIES)
        ours, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(command[command.index("-f") :], env, cwd, theirs))
        self.process.start()
        theirs.close()
        ours.recv()  # jupyter_client signals the kernel's process group, which until now was pytest's too
        self.pid, self.kill, self.terminate = self.process.pid, self.process.kill, self.process.terminate

    def poll(self):
        return self.process.exitcode

    def wait(self):
        self.process.join()
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


def hide_bf16():
    """On tiny models, bf16 spends its time compiling, and is half as fast. The tests of bf16 ask for it by name."""
    import torch

    torch.cpu._is_avx512_bf16_supported = lambda: False


def _serve(arguments, env, cwd, parent):
    import matplotlib
    from ipykernel.kernelapp import IPKernelApp

    gc.freeze()
    gc.set_threshold(100_000)
    hide_bf16()
    os.setsid()
    parent.send("ready")
    sys.dont_write_bytecode = False
    os.chdir(cwd or ".")
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    matplotlib.rcParams["backend"] = "module://matplotlib_inline.backend_inline"
    app = IPKernelApp.instance()
    app.initialize([*arguments, "--HistoryManager.enabled=False"])
    for logger in logging.root.manager.loggerDict.values():  # so that a library's warning shows in the notebook
        for handler in getattr(logger, "handlers", []):
            if type(handler) is logging.StreamHandler and logger is not app.log:
                handler.setStream(sys.stderr)
    if BRIEF in env:
        _shorten_training()
    app.start()


def _shorten_training():
    from sagelib import training

    @functools.wraps(fit := training.fit)
    def brief(model, examples, loss_of, dev_score, settings, *others, **named):
        return fit(model, examples[: settings.batch_size], loss_of, dev_score, settings, *others, **named)

    training.fit = brief
    importlib.import_module("sagelib.syntax.train").REPLAYED = 60
    importlib.import_module("sagelib.syntax.decoding").CANDIDATES = 1
