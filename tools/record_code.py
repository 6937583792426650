"""Record the code of the stock models, against which a user's changes are told apart.

python tools/record_code.py

Run it after adding a module to sagelib, or after a change to one of MODEL_CODE that leaves every result as it was.
Runs that users have cached then stay valid. A change that alters results needs a new setting instead.
"""

import importlib
import inspect
from pathlib import Path

import sagelib
from sagelib.storage.files import write_json
from sagelib.storage.model_code import RECORD, Code

MODEL_CODE = [
    "sagelib.encoder.sentences",
    "sagelib.mapping.model",
    "sagelib.metaphor.loss",
    "sagelib.metaphor.model",
    "sagelib.metaphor.vocabulary",
    "sagelib.ner.model",
    "sagelib.pointer.lstm",
    "sagelib.pointer.model",
    "sagelib.syntax.graph",
    "sagelib.training",
]


def current_record() -> dict[str, list[str]]:
    package = Path(sagelib.__file__).parent
    files = (file.relative_to(package.parent).with_suffix("") for file in package.rglob("*.py"))
    plumbing = sorted({".".join(file.parts).removesuffix(".__init__") for file in files} - set(MODEL_CODE))
    roots = [
        thing
        for name in MODEL_CODE
        for thing in vars(importlib.import_module(name)).values()
        if (inspect.isclass(thing) or inspect.isfunction(thing)) and thing.__module__ == name
    ]
    return {"parts": sorted(Code(roots, plumbing).parts()), "plumbing": plumbing}


if __name__ == "__main__":
    write_json(RECORD, current_record())
