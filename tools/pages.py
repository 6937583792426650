"""A notebook as HTML that needs no kernel and no network. nbconvert does the work."""

import base64
import functools
import html
import io
import re
from typing import Any

from bs4 import BeautifulSoup, Tag
from defusedxml import ElementTree
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from PIL import Image

from tools.run_notebooks import for_commit

# TeX puts a thin space between such a name and its argument, and MathML does not.
FUNCTION = re.compile(r"(\\(?:cos|sin|log|ln|exp)(?:_\w)?)\s+(?=\w)")


def mathml(formula: str, display: str = "inline") -> str:
    return convert(FUNCTION.sub(r"\1\\,", formula), display=display)


class Renderer(IPythonRenderer):
    """Formulas become MathML, which browsers draw themselves."""

    def inline_math(self, body: str) -> str:
        return mathml(body)

    def block_math(self, body: str) -> str:
        formula, _, tag = body.partition(r"\tag{")
        number = f"<span>({html.escape(tag.strip().rstrip('}'))})</span>" if tag else ""
        return f'<span class="formula scrolls">{mathml(formula, "block")}{number}</span>'


def markdown(source: str) -> str:
    rendered = MarkdownWithMath(renderer=Renderer(escape=False, anchor_link_text="")).render(source)
    return str(BeautifulSoup(rendered, "html.parser"))  # which closes each heading's empty link


class Exporter(HTMLExporter):
    def markdown2html(self, source: str) -> str:
        return markdown(source)


@functools.cache
def _exporter() -> Exporter:
    exporter = Exporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    exporter.log.setLevel("ERROR")  # it counts the drawings as lacking alternative text, which `_describe` gives them
    return exporter


def to_html(notebook: Any) -> BeautifulSoup:
    """Each cell is a `.cell`, in order. A plot's alternative text is its cell's metadata `alt`."""
    page = BeautifulSoup(_exporter().from_notebook_node(for_commit(notebook))[0], "html.parser")
    for link in page.find_all("a", href=re.compile(r"^[\w/]+\.(ipynb|md)$")):
        if "/" in link["href"]:
            link.unwrap()
        else:
            link["href"] = str(link["href"]).partition(".")[0] + ".html"
    for cell, element in zip(notebook.cells, page.select(".cell"), strict=True):
        for image in element.select("img"):
            _describe(image, cell.metadata.get("alt", ""))
    for table in page.select(".text_cell_render table"):
        table.wrap(page.new_tag("div", attrs={"class": "scrolls"}))
    for output in page.select(".output_subarea"):
        output["class"] = " ".join([*output.get_attribute_list("class"), "scrolls"])
    return page


def _describe(image: Tag, alt: str) -> None:
    """Give it its alternative text, and its own width, below which the style sheet will not shrink it far."""
    kind, _, encoded = str(image["src"]).partition(",")
    data = base64.b64decode(encoded)
    if "svg" in kind:
        drawing = ElementTree.fromstring(data)
        parts = [title.text for title in drawing.iterfind(".//{*}title")]
        alt, width = f"A drawing of {drawing.get('aria-label')} {'; '.join(parts)}", drawing.get("width")
    else:
        width = Image.open(io.BytesIO(data)).width
    image["alt"], image["style"] = alt, f"--width: {width}px"
