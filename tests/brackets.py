"""Entities typed in brackets, as the guideline writes them: [[趙L]王P]."""

import pandas as pd

from sagelib.ner.entities import Entity

TYPES = {"P": "PER", "L": "LOC", "O": "OFI", "T": "TIME", "B": "BOOK"}


def marked(line):
    text, opened, entities = "", [], []
    for character in line.replace("]", ""):
        if character == "[":
            opened.append(len(text))
        elif character in TYPES:
            entities.append(Entity.at(text, opened.pop(), len(text) - 1, TYPES[character]))
        else:
            text += character
    return text, sorted(entities)


def chapter(*paragraphs, name="甲"):
    return pd.DataFrame(map(marked, paragraphs), columns=["text", "predicted"]).assign(chapter=name)
