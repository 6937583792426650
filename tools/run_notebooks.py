"""Run notebooks in fresh kernels, and save them with the outputs that may be committed.

python tools/run_notebooks.py [NOTEBOOK ...]

Trained models go to work/.published/runs. A cell tagged `corpus-text` quotes a corpus, so its output is not kept.
"""

import base64
import io
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "work" / ".published"  # apart from the user's notes and edited trees, which would show in the outputs
LESSONS, SOLUTIONS = (sorted((ROOT / "notebooks").glob(pattern)) for pattern in ("*.ipynb", "solutions/*.ipynb"))
ASSIGNMENTS = sorted((ROOT / "assignments").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


def run(path: Path, folder: Path = WORK) -> Any:
    """The notebook as run with `folder` as its working folder. A cell that fails raises an error."""
    notebook = nbformat.read(path, as_version=4)
    options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "notebooks" / "checks.py", folder)
    if path.parent.name == "solutions":
        (folder := folder / "solutions").mkdir(exist_ok=True)
    NotebookClient(notebook, timeout=None, resources={"metadata": {"path": str(folder)}}, **options).execute()
    return notebook


def for_commit(notebook: Any) -> Any:
    """Remove corpus sentences, the empty outputs that progress bars leave, and widgets, which need a kernel."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            outputs = [] if "corpus-text" in cell.metadata.get("tags", []) else cell.outputs
            cell.outputs = [
                output for output in outputs if output.get("data") != {} and WIDGET not in output.get("data", {})
            ]
            for data in (output.data for output in cell.outputs if "image/png" in output.get("data", {})):
                data["image/png"] = _smaller(data["image/png"])
    return notebook


def _smaller(png: str) -> str:
    """A figure looks the same in 256 colours, at under half the size."""
    image, buffer = Image.open(io.BytesIO(base64.b64decode(png))), io.BytesIO()
    if image.mode == "P":
        return png
    image.convert("RGB").quantize(dither=Image.Dither.NONE).save(buffer, "png", optimize=True)
    return base64.b64encode(buffer.getvalue()).decode()


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or LESSONS + SOLUTIONS + ASSIGNMENTS:
        started = time.perf_counter()
        nbformat.write(for_commit(run(path)), path)
        print(f"{path.name}: {time.perf_counter() - started:.0f} s, {path.stat().st_size // 1000} KB", flush=True)
