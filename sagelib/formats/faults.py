"""A file's faults travel with its records, each in its place, so that one message can list them in order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

from sagelib.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")
Placed: TypeAlias = tuple[str, Item | UserError]  # a place such as "row 3", and what stood there or is wrong with it

MOST_LISTED = 20


def each(step: Callable[[Item], Result], items: Iterable[Placed[Item]]) -> Iterator[Placed[Result]]:
    """Apply a step to every item that has no fault yet. One that it refuses becomes a fault."""
    for place, item in items:
        try:
            result = item if isinstance(item, UserError) else step(item)
        except UserError as fault:
            result = fault
        yield place, result


def faultless(items: Iterable[Placed[Item]]) -> list[tuple[str, Item]]:
    """The items, or else an error that lists the first faults. Places with the same fault share a line."""
    good, places, count = [], defaultdict(list), 0
    for place, item in items:
        if not isinstance(item, UserError):
            good.append((place, item))
        elif (count := count + 1) <= MOST_LISTED:
            places[str(item)].append(place)
    lines = [f"{', '.join(own)}: {fault}" for fault, own in places.items()]
    if count > MOST_LISTED:
        raise UserError("\n  ".join([f"has {count:,} faults. The first {MOST_LISTED} are:", *lines]))
    if lines:
        raise UserError("\n  ".join([f"has {count} faults:", *lines]) if lines[1:] else lines[0])
    return good
