"""How much slower training is beside one busy process for each core, where twice is fair.

python benchmarks/beside_others.py

It times four epochs of `quick` on the sample, after one to warm up, with OpenMP's own waiting and with ours.
"""

import os
import statistics
import subprocess
import sys

import psutil

ROUNDS = 3
TRAINING = """
from sagelib.metaphor import corpus, presets, train
seconds = train.train(corpus.read("sample"), presets.preset("quick", parser="spacy", epochs=5)).history["seconds"]
print(seconds.iloc[-1] - seconds.iloc[0])
"""
WAITS = {"OpenMP's defaults": {"GOMP_SPINCOUNT": "300000", "KMP_BLOCKTIME": "200"}, "ours": {}}


def seconds(variables: dict[str, str], others: int) -> float:
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(others)]
    try:
        command = [sys.executable, "-c", TRAINING]
        return float(subprocess.check_output(command, env=os.environ | variables, stderr=subprocess.DEVNULL))
    finally:
        for process in busy:
            process.kill()
            process.wait()


if __name__ == "__main__":
    cases = [(name, others) for name in WAITS for others in (0, psutil.cpu_count())]
    rounds = [[seconds(WAITS[name], others) for name, others in cases] for _ in range(ROUNDS)]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    for name, alone, beside in zip(WAITS, medians[::2], medians[1::2], strict=True):
        print(f"{name}: {alone:.1f} s alone, and {beside:.1f} s beside others: {beside / alone:.2f} times as long")
