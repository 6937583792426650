"""What `--precision int8` costs a saved model, in points of its task's main score.

python benchmarks/int8_cost.py MODEL SOURCE ...
"""

import sys
from pathlib import Path

from sagelib.cli.tasks import part, task_named
from sagelib.hardware import Hardware
from sagelib.storage.card import read_card

if __name__ == "__main__":
    name = read_card(folder := Path(sys.argv[1]))["task"]
    task, hardware = task_named(name), [Hardware.choose("cpu", precision) for precision in ("fp32", "int8")]
    models = [task.load(folder, each, parser=None, encoder=None) for each in hardware]
    for source in sys.argv[2:]:
        rows = part(name, "corpus").read(source)
        fp32, int8 = (100 * task.evaluate(model, model.predict(rows))[task.main_score] for model in models)
        print(f"{folder.name} on {source}: {fp32:.2f} in fp32, {int8:.2f} in int8: {int8 - fp32:+.2f}", flush=True)
