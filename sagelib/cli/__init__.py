"""The `sagelib` command."""

from sagelib.cli.commands import main

__all__ = ["main"]
