"""What the error browser shows, as HTML from plain functions."""

import pandas as pd

from sagelib.formats.text import safe
from sagelib.metaphor import LABELS
from sagelib.syntax.svg import INK
from sagelib.views import markup


def matrix(rows: pd.DataFrame, chosen: tuple[str, ...]) -> str:
    counts, lines = rows.value_counts(["label", "predicted"]), []
    for label in LABELS:
        cells = []
        for predicted in LABELS:
            is_chosen, fill = (label, predicted) == chosen, "#e4dff0" if label == predicted else "#fbe3d0"
            style = f"width:44px;padding:3px;text-align:center;border-radius:4px;color:{INK};background:{fill}"
            style += f";outline:2px solid {INK};font-weight:700" * is_chosen
            cells.append(
                f'<div data-click="{label} {predicted}" style="{style}">{counts.get((label, predicted), 0)}</div>'
            )
        lines.append([label, *cells])
    return markup.table(["label ↓ predicted →", *LABELS], lines)


def scores(table: pd.DataFrame) -> str:
    """From `corrected_scores`. With no correction, there is one row."""
    (_, given), (_, corrected) = table.iterrows()
    rows = {"as given": given}
    if changed := int(corrected["labels changed"]):
        rows[f"with {changed} corrected"] = corrected
    lines = [
        [name, f"<b>{row['accuracy']:.1%}</b>", f"<b>{100 * row['macro_f1']:.1f}</b>"] for name, row in rows.items()
    ]
    return markup.table(["labels", "accuracy", "macro-F1"], lines)


def scores_in_brief(table: pd.DataFrame) -> str:
    given, corrected = 100 * table["macro_f1"]
    return f"Macro-F1 is {given:.1f} with the labels as given, and {corrected:.1f} with your corrections."


def rates(table: pd.DataFrame) -> str:
    """From `beside_the_rest`."""
    names = {"slice": "slice", "rest": "rest"} if table["sentences"]["rest"] else {"slice": "all"}
    lines = [
        [names[name], f"{size:,}", f"{errors:,}", f"{rate:.1%} ({low:.1%} to {high:.1%})" if size else "–"]
        for name, size, errors, rate, low, high in table.loc[list(names)].itertuples()
    ]
    return markup.table(["", "sentences", "errors", "error rate (95% interval)"], lines)


def changes(rows: pd.DataFrame, before_name: str) -> str:
    fixed, broke = (sum(rows["change"] == change) for change in ("fixed", "broke"))
    return f"<div>Against {safe(before_name)}, this run fixed {fixed} and broke {broke}.</div>"


def listing(rows: pd.DataFrame, before_name: str) -> str:
    """From `reviewed`. A click on a sentence reports its index."""
    columns, lines = {"predicted": "predicted"} | ({"before": before_name} if "before" in rows else {}), []
    for index, item in rows.iterrows():
        text = safe(item["text"])
        sentence = "✎ " * item["tree"].edited + f'<span data-click="{index}" title="{text}">{text}</span>'
        label = item["label"] + f" → <b>{item['corrected_label']}</b>" * bool(item["corrected_label"])
        note = safe(item["category"] or item["note"])
        lines.append([sentence, label, *map(safe, item[list(columns)]), f"{item['confidence']:.0%}", note])
    return markup.table(["sentence", "label", *map(safe, columns.values()), "confidence", "note"], lines)
