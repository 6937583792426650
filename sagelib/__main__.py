from sagelib.cli import run

run()
