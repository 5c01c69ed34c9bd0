# The build writes _signatures.py from the C headers.
from typing import Any

SIGNATURES: dict[str, tuple[Any, ...]]

def __getattr__(constant: str) -> int: ...
