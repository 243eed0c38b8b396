from typing import NamedTuple


class Matter(NamedTuple):
    tone: str  # bad, warn or info
    title: str
    detail: str
    url: str
