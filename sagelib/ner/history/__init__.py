"""What a historian makes of a chapter's marks: its people, their offices, its dates, and who is named with whom."""

from sagelib.ner.history.events import find_dates, find_offices
from sagelib.ner.history.network import network
from sagelib.ner.history.people import find_people, index_of

__all__ = ["find_dates", "find_offices", "find_people", "index_of", "network"]
