"""The `sagelib` command."""

from sagelib.cli.commands import main, run

__all__ = ["main", "run"]
