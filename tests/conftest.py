"""Every test runs offline, with empty folders of its own and a tiny encoder in the real one's place.

A test marked `full` sees the user's real corpora and models instead, and runs only under --full.
"""

import os

os.environ["HF_HUB_OFFLINE"] = "1"  # read when huggingface_hub is imported
os.environ["SAGELIB_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side, and torch crawls when its threads share cores

import gc
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import forking
import hypothesis
import matplotlib
import pytest
import tiny
import torch

import sagelib
from sagelib import paths
from sagelib.cli.resources import RESOURCES
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.mapping.corpus import read as read_mapping
from sagelib.mapping.presets import preset as mapping_preset
from sagelib.mapping.train import train as train_mapping
from sagelib.metaphor.corpus import read
from sagelib.metaphor.presets import preset
from sagelib.metaphor.train import train
from sagelib.ner.corpus import read as read_ner
from sagelib.ner.presets import preset as ner_preset
from sagelib.ner.train import train as train_ner
from sagelib.settings import BERT

matplotlib.use("agg")
gc.set_threshold(100_000)  # the libraries hold millions of objects, and each collection goes through them
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

HAS_BF16 = torch.cpu._is_avx512_bf16_supported
forking.hide_bf16()
REAL = {"SAGELIB_DATA": paths.corpora().resolve(), "SAGELIB_MODELS": paths.models().resolve()}


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also use the real encoder, parser and corpora")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(scope="session", autouse=True)
def tiny_models(tmp_path_factory):
    """The folder that stands in for SAGELIB_MODELS."""
    home = tmp_path_factory.mktemp("home")
    tiny.encoder(home / "models" / BERT)
    with pytest.MonkeyPatch.context() as patch:
        for name, folder in {"MODELS": "models", "DATA": "corpora", "CACHE": "cache"}.items():
            patch.setenv(f"SAGELIB_{name}", str(home / folder))
        patch.setenv("JUPYTER_DATA_DIR", str(home / "jupyter"))
        yield home / "models"


@pytest.fixture(autouse=True)
def surroundings(request, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("SAGELIB_CACHE", str(tmp_path_factory.mktemp("cache")))
    if marker := request.node.get_closest_marker("full"):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", HAS_BF16)
        for name, folder in REAL.items():
            monkeypatch.setenv(name, str(folder))
        for name in marker.args:
            if not RESOURCES[name].is_here():
                pytest.skip(f"needs {name}; `sagelib fetch {name}` gets it")


@pytest.fixture(autouse=True)
def quick_kernels(request, monkeypatch):
    if forking.CAN_FORK and not request.node.get_closest_marker("real_kernel"):
        monkeypatch.setattr("jupyter_client.provisioning.local_provisioner.launch_kernel", forking.Forked)


@pytest.fixture
def brief_training(monkeypatch):
    """For a test of whether a notebook runs. On a random encoder its scores mean nothing, however long it trains."""
    monkeypatch.setenv(forking.BRIEF, "1")


@pytest.fixture(scope="session")
def tiny_ltp(tmp_path_factory):
    return tiny.ltp(tmp_path_factory.mktemp("ltp") / "LTP" / "small")


@pytest.fixture(scope="session")
def tiny_spacy(tmp_path_factory):
    return tiny.spacy_pipeline(tmp_path_factory.mktemp("spacy"))


@pytest.fixture(scope="session")
def chromium():
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    if not (found := next((path for name in names if name and (path := shutil.which(name))), None)):
        pytest.skip("needs chromium on the PATH, or named by CHROMIUM")
    return found


@pytest.fixture(params=["cpu", "cuda", "mps"])
def hardware(request):
    try:
        return Hardware.choose(request.param)
    except UserError:
        pytest.skip(f"needs a {request.param} device")


@pytest.fixture
def sample():
    return read("sample")


@pytest.fixture(scope="session")
def saved(tmp_path_factory, tiny_models):
    """The folder of a `quick` model trained on the sample."""
    folder = tmp_path_factory.mktemp("saved") / "model"
    train(read("sample"), preset("quick", epochs=2)).save(folder)
    return folder


@pytest.fixture(scope="session")
def saved_finder(tmp_path_factory, tiny_models):
    """The folder of a small mapping model trained on the sample."""
    folder, settings = tmp_path_factory.mktemp("saved") / "finder", mapping_preset("quick", lstm=16, min_steps=60)
    train_mapping(read_mapping("sample"), settings).save(folder)
    return folder


@pytest.fixture(scope="session")
def saved_recogniser(tmp_path_factory, tiny_models):
    """The folder of a small `histories` model trained on the sample."""
    folder = tmp_path_factory.mktemp("saved") / "recogniser"
    train_ner(read_ner("sample"), ner_preset("histories", lstm=32, epochs=2, min_steps=150, learning_rate=0.01)).save(
        folder
    )
    return folder


@pytest.fixture(scope="session")
def tiny_ud(tmp_path_factory, tiny_models):
    """The folder of a small parser trained on the sample."""
    sizes = {
        "character_lstm": 16,
        "lstm": 16,
        "arc_size": 16,
        "relation_size": 8,
        "learning_rate": 0.01,
    }
    rows = sagelib.read("sample:train", "syntax")[::5]
    return sagelib.train("syntax", rows, out=tmp_path_factory.mktemp("saved") / "ud", min_steps=90, **sizes).folder


@pytest.fixture
def server(tmp_path_factory):
    """Serves `.folder` at `.url`, on loopback. Setting `.cut` ends each answer early, and `.refusals` come first."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not httpd.refusals:
                return super().do_GET()
            self.send_response(httpd.refusals.pop(0))
            self.send_header("Retry-After", "7")
            return self.end_headers()

        def copyfile(self, source, output):
            httpd.asked.append(self.path)
            output.write(source.read(3 if httpd.cut else -1))

        def log_message(self, *_):
            pass

    folder = tmp_path_factory.mktemp("served")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as httpd:
        httpd.folder, httpd.url, httpd.asked, httpd.cut = folder, f"http://127.0.0.1:{httpd.server_port}", [], False
        httpd.refusals = []
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()
