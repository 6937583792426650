"""What `--precision int8` costs a saved model, in points of its task's main score.

python benchmarks/int8_cost.py MODEL SOURCE ...
"""

import sys

import sagelib

if __name__ == "__main__":
    name, *sources = sys.argv[1:]
    models = [sagelib.load(name, device="cpu", precision=precision) for precision in ("fp32", "int8")]
    for source in sources:
        fp32, int8 = (100 * sagelib.evaluate(model, source)[model.MAIN_SCORE] for model in models)
        print(f"{name} on {source}: {fp32:.2f} in fp32, {int8:.2f} in int8: {int8 - fp32:+.2f}", flush=True)
