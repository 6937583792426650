"""Write the labelled sentences of shiji by the paper's second standard, which labels a word's meaning in context.

python tools/second_standard.py shiji-second.jsonl

The file holds the edition's text, and can be trained on as any other. The corpus `shiji` follows the first standard.
"""

import argparse

import pandas as pd

import sagelib
from sagelib.corpora.public import CORPORA
from sagelib.corpora.shiji import shiji


def labelled_shiji(labels: str = "labels.jsonl", in_context: bool = False) -> pd.DataFrame:
    """Return the sentences that one file of labels covers."""
    records = shiji(CORPORA["shiji"].checked_folder(), labels, in_context)
    return sagelib.read(pd.DataFrame(record for record in records if record["split"]), "ner")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("output")
    output = options.parse_args().output
    sagelib.write(labelled_shiji(in_context=True), output)
