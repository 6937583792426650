"""A real JupyterLab on loopback, for the tests in Chromium."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from lab_page import run_all
from playwright.sync_api import expect, sync_playwright

from sagelib.ner.corpus import read
from sagelib.ner.presets import preset
from sagelib.ner.train import train
from sagelib.settings import BERT

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def jupyter(tmp_path_factory, saved, tiny_models, chromium):
    """Opens a notebook of the given cells, runs it, and returns the page. `.folder` is where it runs."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    shutil.copytree(saved, home / "files" / "model")
    environment = os.environ | {"SAGELIB_MODELS": str(tiny_models), "JUPYTER_TOKEN": token}
    environment |= {f"JUPYTER_{name}_DIR": str(home / name) for name in ("RUNTIME", "CONFIG")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", "--expose-app-in-browser"]
    command += ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    server = subprocess.Popen(command, cwd=home / "files", env=environment, stderr=subprocess.DEVNULL)
    try:
        for _ in range(600):
            if announced := [file.read_bytes() for file in home.glob("RUNTIME/jpserver-*.json") if file.stat().st_size]:
                break
            time.sleep(0.1)
        url = json.loads(announced[0])["url"]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])

            def open_notebook(name, *cells):
                notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
                notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
                nbformat.write(notebook, home / "files" / f"{name}.ipynb")
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                page.outside = []
                page.add_locator_handler(page.get_by_role("button", name="No", exact=True), lambda news: news.click())
                page.on("request", lambda r: r.url.startswith((url, "blob:", "data:")) or page.outside.append(r.url))
                page.goto(f"{url}lab/workspaces/{name}/tree/{name}.ipynb?token={token}")
                run_all(page)
                return page

            open_notebook.folder, open_notebook.browser = home / "files", browser
            yield open_notebook
            browser.close()
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def lab(jupyter):
    """As `jupyter`, and closes the test's notebooks after it."""
    yield jupyter
    for context in jupyter.browser.contexts:
        context.pages[0].evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        context.close()


@pytest.fixture(scope="module")
def ner_model(jupyter, tiny_models):
    settings = preset("quick", encoder=str(tiny_models / BERT), epochs=2, min_steps=0)
    train(read("sample"), settings).save(jupyter.folder / "ner")
