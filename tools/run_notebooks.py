"""Run notebooks in fresh kernels, and save them with the outputs that may be committed.

python tools/run_notebooks.py [NOTEBOOK ...]

Trained models go to work/runs. A cell tagged `corpus-text` quotes a corpus, so its output is not kept.
"""

import sys
import time
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[1]
WIDGET = "application/vnd.jupyter.widget-view+json"


def run(path: Path, folder: Path) -> Any:
    """The notebook as run with `folder` as its working folder. A cell that fails raises an error."""
    notebook = nbformat.read(path, as_version=4)
    options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    NotebookClient(notebook, timeout=None, resources={"metadata": {"path": str(folder)}}, **options).execute()
    return notebook


def for_commit(notebook: Any) -> Any:
    """Without corpus sentences, and without widgets (progress bars among them), which mean nothing with no kernel."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            outputs = [] if "corpus-text" in cell.metadata.get("tags", []) else cell.outputs
            cell.outputs = [output for output in outputs if WIDGET not in output.get("data", {})]
    return notebook


if __name__ == "__main__":
    (ROOT / "work").mkdir(exist_ok=True)
    for path in [Path(name) for name in sys.argv[1:]] or sorted((ROOT / "notebooks").glob("*.ipynb")):
        started = time.perf_counter()
        nbformat.write(for_commit(run(path, ROOT / "work")), path)
        print(f"{path.name}: {time.perf_counter() - started:.0f} s, {path.stat().st_size // 1000} KB", flush=True)
