"""JSON and JSON Lines: lists of values, of rows or of records, with settings beside them."""

import json
import os
import warnings
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import IO, Any

import numpy as np

from brinell.io.formats.cells import as_reading
from brinell.io.formats.variables import Stored, table_of
from brinell.io.limits import MAX_CHANNELS, MAX_JSON_BYTES, MAX_NESTING, check_limit
from brinell.io.table import Table

_FEWEST_ROWS = 32  # A shorter list of records describes channels, or holds one in each.


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    check_limit(stream.seek(0, os.SEEK_END), MAX_JSON_BYTES, "bytes of JSON")
    stream.seek(0)
    lines = stream.read().decode("utf-8-sig", "replace").strip().split("\n")
    is_one_a_line = len(lines) > 1 and lines[0].rstrip()[-1] in "}]"
    text = f"[{','.join(filter(str.strip, lines))}]" if is_one_a_line else "\n".join(lines)
    tree = _convert(json.loads(text), 0)
    table = table_of("JSON", tree if isinstance(tree, dict) else {"": tree})
    # An envelope such as "payload" around all the channels is no part of their names.
    headers = [column.header or "" for column in table.columns]
    outer = "".join(os.path.commonprefix(headers).partition(".")[:2])  # noqa: RUF071
    if not outer.endswith(".") or headers[0].removeprefix(outer).isdecimal():
        return table
    columns = (replace(c, header=(c.header or "").removeprefix(outer)) for c in table.columns)
    return replace(table, columns=tuple(columns))


def _convert(node: Any, depth: int) -> Any:
    check_limit(depth, MAX_NESTING, "levels of nesting")
    if isinstance(node, dict) and len(node) >= _FEWEST_ROWS and all(map(str.isdecimal, node)):
        node = [*node.values()]  # So pandas writes a column.
    if isinstance(node, dict):
        return _with_names({key: _convert(value, depth + 1) for key, value in node.items()})
    if not isinstance(node, list) or not node:
        return node
    if len(node) >= _FEWEST_ROWS and all(isinstance(row, dict) for row in node):
        keys = [*dict.fromkeys(key for row in node for key in row)]
        check_limit(len(keys), MAX_CHANNELS, "columns")
        return {key: _convert([row.get(key) for row in node], depth + 1) for key in keys}
    with suppress(ValueError, TypeError, OverflowError):
        return np.array(node, np.float64)
    if len(node) >= _FEWEST_ROWS and sum(isinstance(v, float | int) for v in node) > len(node) / 2:
        # Words may stand for missing values. NumPy's error quotes any other text.
        return np.array([as_reading(v) if isinstance(v, str) else v for v in node], np.float64)
    if not isinstance(node[0], str):
        return [_convert(item, depth + 1) for item in node]
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        return np.array(node, "M8[ns]")
    return node[0] if node.count(node[0]) == len(node) > 1 else node


def _with_names(tree: dict[str, Any]) -> dict[str, Any]:
    """Name the columns of a matrix after a list beside it, of names or of sensors with units."""
    matrices = [key for key, value in tree.items() if getattr(value, "ndim", 0) in (1, 2)]
    key = max(matrices, key=lambda key: tree[key].size, default=None)
    if key is None:
        return tree
    matrix = tree[key].reshape(len(tree[key]), -1)
    matrix = matrix.T if matrix.shape[0] > matrix.shape[1] else matrix
    for listed in (v for v in tree.values() if isinstance(v, list) and len(v) == len(matrix)):
        sensors = [item if isinstance(item, dict) else {"name": item} for item in listed]
        if all(isinstance(sensor.get("name"), str) for sensor in sensors):
            named = {s["name"]: Stored(row, s) for s, row in zip(sensors, matrix, strict=True)}
            return named | {k: v for k, v in tree.items() if k != key and v is not listed}
    return tree
