"""One look for every progress bar."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm


def progress(description: str, total: int, unit: str = "sentence", items: Iterable[Any] | None = None) -> Any:
    """A bar with the time left. It appears once the work has taken a second, and seldom writes to a log file."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    interval = 0.5 if watched else 30
    return tqdm(items, description, total, leave=False, unit=unit, delay=1, mininterval=interval, smoothing=0.02)
