"""The JSON of edits, for the wire and for HTTP."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

Ops = Mapping[str, Any] | Iterable[Mapping[str, Any]]
"""An op, such as `{"op": "fill", "min": ..., "max": ..., "pattern": ...}`, or several."""


def op_list(ops: Ops) -> list[Mapping[str, Any]]:
    if isinstance(ops, str | bytes):
        raise TypeError("ops are a dict or a list of dicts, so parse text with json.loads first")
    return ops.get("ops", [ops]) if isinstance(ops, Mapping) else list(ops)


def plain(value: object) -> Any:
    """Lets `json.dumps` write NumPy's arrays and numbers."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} can't be written as JSON")
