"""The slides for the 90-minute class. site/slides.md has their words, and the notebooks give their figures."""

import re
from typing import Any

from bs4 import BeautifulSoup

from tools.pages import markdown

FIGURE = re.compile(r"<p>\{\{ *(\w+) +([\w-]+) *\}\}</p>")  # {{ NOTEBOOK NAME }}, for the cell with that `name`


def slides(script: str, notebooks: dict[str, Any], pages: dict[str, BeautifulSoup]) -> str:
    """A section for each part of the script, between lines of ---."""
    outputs = {
        (name, cell.metadata["name"]): "".join(map(str, element.select(".output_subarea")))
        for name, notebook in notebooks.items()
        for cell, element in zip(notebook.cells, pages[name].select(".cell"), strict=True)
        if "name" in cell.metadata
    }
    parts = (FIGURE.sub(lambda found: outputs[found[1], found[2]], markdown(part)) for part in script.split("\n---\n"))
    return "".join(f'<section class="slide">{part}</section>' for part in parts)
