"""Packing a graph, its card and its side arrays into one ONNX file, and checking one.

The `onnx` package takes longer to import than a whole diagnosis, so only writing uses it.
"""

import base64
import hashlib
import io
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from numpy.typing import NDArray

from brinell.errors import BrinellError
from brinell.model.card import Card

if TYPE_CHECKING:
    import onnx

Arrays = Mapping[str, NDArray[Any]]
_CARD, _CHECKSUM, _ARRAY = "brinell.card", "brinell.sha256", "brinell.array."
_OPSET, _IR_VERSION = 18, 9
# Field numbers in onnx.proto: of a model, and of an entry in its metadata or its opsets.
_IR, _GRAPH, _OPSETS, _METADATA = 1, 7, 8, 14
_KEY, _VALUE = 1, 2
_DAMAGED = "it is damaged, or no model file. Copy it again, or train a new one."


def serialize(graph: "onnx.GraphProto", metadata: Mapping[str, str] | None = None) -> bytes:
    """Return the content of an ONNX file."""
    from onnx import helper

    opsets = [helper.make_opsetid("", _OPSET)]
    proto = helper.make_model(
        graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="brinell"
    )
    helper.set_model_props(proto, dict(metadata or {}))
    return bytes(proto.SerializeToString())


def pack(graph: "onnx.GraphProto", card: Card, arrays: Arrays) -> bytes:
    """Return a model file. Arrays are kept as base64 NPY, where ONNX Runtime passes them by."""
    metadata = {_CARD: card.to_json()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        metadata[_ARRAY + name] = base64.b64encode(buffer.getvalue()).decode()
    return serialize(graph, metadata | {_CHECKSUM: _checksum(graph.SerializeToString(), metadata)})


def unpack(content: bytes) -> tuple[Card, Arrays]:
    """Check a model file. An error's message continues the sentence "Cannot use this model: "."""
    try:
        model = _fields(content)
        (graph,) = model[_GRAPH]
        metadata = {
            b"".join(entry[_KEY]).decode(): b"".join(entry[_VALUE]).decode()
            for entry in map(_fields, model[_METADATA])
        }
        if _CARD not in metadata:
            raise BrinellError(
                "it is an ONNX model without a brinell card. Train one with brinell."
            )
        card = Card.from_json(metadata[_CARD])
        versions = model[_IR] + _fields(model[_OPSETS][0])[_VALUE]
        if metadata[_CHECKSUM] != _checksum(graph, metadata) or versions != [_IR_VERSION, _OPSET]:
            raise BrinellError(_DAMAGED)
        arrays = {
            key.removeprefix(_ARRAY): np.load(
                io.BytesIO(base64.b64decode(text)), allow_pickle=False
            )
            for key, text in metadata.items()
            if key.startswith(_ARRAY)
        }
    except BrinellError:
        raise
    except (DecodeError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise BrinellError(_DAMAGED) from error
    return card, _from_format_1(arrays)


def _fields(message: bytes) -> Mapping[int, list[Any]]:
    """Return the values of a protocol buffer by field number. A nested message stays bytes."""
    fields = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):  # type: ignore[attr-defined]
        fields[field.field_number].append(field.data)
    return fields


def _from_format_1(arrays: dict[str, NDArray[Any]]) -> Arrays:
    """Format 1 kept one number a template: its claim radius, or infinity if it was not local."""
    for name in ("reference", "guide"):
        if f"{name}.labels" in arrays and f"{name}.is_local" not in arrays:
            count = arrays[f"{name}.labels"].size
            radii = arrays.pop(f"{name}.reaches", np.full(count, np.inf))
            arrays[f"{name}.is_local"] = np.isfinite(radii)
            arrays[f"{name}.claim_radii"] = np.nan_to_num(radii, posinf=0)
            arrays[f"{name}.strictness"] = np.ones(count)
    return arrays


def _checksum(graph: bytes, metadata: Mapping[str, str]) -> str:
    """A changed weight still runs, and answers wrongly. Other tools' metadata is left out."""
    digest = hashlib.sha256(graph)
    for key in sorted(metadata):
        if key == _CARD or key.startswith(_ARRAY):
            digest.update(f"{key}={metadata[key]}\n".encode())
    return digest.hexdigest()
