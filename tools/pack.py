"""Copy the workbook, with the corpora and models that are here, to a folder. `python workbook.py pack` adds wheels.

python -m tools.pack DIR
"""

import shutil
import sys
from pathlib import Path

from sagelib import hub
from sagelib.corpora.public import CORPORA
from sagelib.settings import BERT
from sagelib.storage.files import atomic
from sagelib.syntax import ltp_parser, spacy_parser

ROOT = Path(__file__).resolve().parents[1]
# Not assignments, which has solutions.
FOLDERS = ("sagelib", "notebooks", "data", "docs", "tools", "tests", "benchmarks")
FILES = ["workbook.py", "pyproject.toml", "requirements.txt", "LICENSE", "CITATION.cff", ".gitignore"]
FILES += ["README.md", "README.zh.md", "CHANGELOG.md", "CONTRIBUTING.md"]
NOT_OURS = shutil.ignore_patterns(".*", "__pycache__", "runs", "example")


def pack(target: Path) -> None:
    offline = target / "offline"
    if target == ROOT or any(target.is_relative_to(ROOT / name) for name in FOLDERS):
        sys.exit(f"{target} is part of the workbook; choose another folder.")
    if target.exists() and not ((offline / "models").is_dir() or (target.is_dir() and not any(target.iterdir()))):
        sys.exit(f"{target} exists and is not a packed workbook; choose a new folder.")
    if not hub.find(BERT):
        sys.exit(f"The encoder is not here, and no model trains without it. {hub.remedy(BERT)}")

    models = {name: hub.find(name) for name in (BERT, ltp_parser.DEFAULT_MODEL)}
    for name, folder in (models | {spacy_parser.DEFAULT_MODEL: spacy_parser.find()}).items():
        if folder:
            with atomic(offline / "models" / name) as new:
                shutil.copytree(folder, new, copy_function=shutil.copyfile)
        else:
            print(f"Left out, as it is not here: {name}", file=sys.stderr)
    for name, corpus in CORPORA.items():
        if corpus.faulty():
            print(f"Left out, as it is not here: {name}", file=sys.stderr)
            continue
        for file in corpus.files:
            (copy := offline / "corpora" / name / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(corpus.folder / file, copy)
    for name in FOLDERS:
        shutil.copytree(ROOT / name, target / name, ignore=NOT_OURS, dirs_exist_ok=True)
    for name in FILES:
        shutil.copyfile(ROOT / name, target / name)


if __name__ == "__main__":
    try:
        pack(Path(sys.argv[1]).resolve())
    except OSError as error:
        sys.exit(f"The copy could not be finished ({error}). Make room, and run this again.")
