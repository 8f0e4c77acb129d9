"""From what the user points at (files, folders, manifests, wildcards) to a list of sources."""

import glob
import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import filterfalse
from numbers import Real
from pathlib import Path
from typing import Any

from brinell.errors import BrinellError
from brinell.io.inputs.folders import is_clutter, is_recording, natural_order, walk
from brinell.io.inputs.manifest import manifest_rows, row_source
from brinell.io.inputs.spreadsheets import read_catalogue
from brinell.io.opening import naming
from brinell.io.parse.facts import PARSERS, column_name, parse_facts
from brinell.io.parse.numbers import as_text
from brinell.io.parse.text import fold
from brinell.io.source import Source, sharing_files
from brinell.machine.catalogue import as_bearings
from brinell.machine.drivetrain import Machine

_log = logging.getLogger(__name__)


def find_sources(
    inputs: Sequence[str | os.PathLike[str]],
    *,
    stated: Mapping[str, Any] | None = None,
    classes_from_folders: bool = False,
    passed_over: list[Source] | None = None,
) -> list[Source]:
    """Return a source for each recording in `inputs`, in order, without reading any.

    `stated` holds facts for all of them, as values or as text; they beat a manifest's. With
    `classes_from_folders`, the subfolders of a folder give the labels. A missing file or a bad
    row still becomes a source, and its error is raised when it is read. The files of a folder that
    hold no waveform are added to `passed_over`.
    """
    facts = _parse_stated(stated or {})
    sources: list[Source] = []
    gather = partial(_gather, passed_over=[] if passed_over is None else passed_over)
    for item in map(Path, inputs):
        with naming(item):
            is_pattern = not item.exists() and any(mark in str(item) for mark in "*?")
            is_folder = item.is_dir()
        if is_folder:
            sources += gather(item, list(walk(item)), facts, with_classes=classes_from_folders)
        elif is_pattern and (files := _expand(item)):
            sources += gather(item, files, facts, with_classes=False)
        else:
            sources += _list_file(item, facts, is_named=True)
    if not sources:
        raise BrinellError("No input was given. Name a recording, a folder or a manifest.")
    return sharing_files(_merge_labels(sources))


def _expand(pattern: Path) -> list[Path]:
    """Return the files that a wildcard stands for, which Windows shells leave to the program."""
    found = glob.glob(str(pattern).replace("[", "[[]"), recursive=True)  # noqa: PTH207
    matches = map(Path, sorted(found, key=natural_order))
    files = (file for path in matches for file in (walk(path) if path.is_dir() else [path]))
    return list(dict.fromkeys(files))


def _parse_stated(stated: Mapping[str, Any]) -> dict[str, Any]:
    """Return fields of `Source` from facts given as such or as a manifest would hold them."""
    own = {field.name for field in fields(Source)} - {"path"}
    facts: dict[str, Any] = {}
    texts: dict[str, str] = {}
    for name, value in sorted(stated.items(), key=lambda item: item[0] != "catalogue"):
        if name not in own and column_name(name) not in PARSERS:
            raise BrinellError(f"Unknown fact {name!r}. Choose from: {', '.join(PARSERS)}.")
        if name == "machine" and isinstance(value, Machine):
            name = "drivetrain"
        is_name = name in ("channel", "tach", "bearing", "sensitivity") and isinstance(value, Real)
        if value is None:
            continue
        if name == "catalogue" and isinstance(value, str | os.PathLike):
            facts[name] = read_catalogue(value)
        elif name == "bearing" and isinstance(value, list | tuple):
            facts[name] = as_bearings(value, catalogue=facts.get("catalogue", ()))
        elif name in own and not is_name and not isinstance(value, str):
            facts[name] = value
        else:
            spell = as_text if column_name(name) in ("rate_hz", "rpm", "rpm_range") else str
            texts[name] = ";".join(
                map(spell, value if isinstance(value, list | tuple) else [value])
            )
    facts |= parse_facts(texts, catalogue=facts.get("catalogue", ()), folder=Path())
    Source(path=Path(), **facts)  # A bad option is one error, not one for each file.
    return facts


def _list_file(path: Path, facts: Mapping[str, Any], *, is_named: bool) -> list[Source]:
    try:
        rows = manifest_rows(path, is_named=is_named)
    except BrinellError as error:
        return [Source(path=path, problem=str(error))]
    if rows is None:
        return [Source(path=path, **facts)]
    empty = Source(
        path=path, problem=f"{path}: this manifest lists no recordings. Add a row for each."
    )
    return [row_source(path, row, facts) for row in rows] or [empty]


def _gather(
    root: Path,
    files: list[Path],
    facts: Mapping[str, Any],
    *,
    with_classes: bool,
    passed_over: list[Source],
) -> list[Source]:
    """Return once what the manifests among `files` list, and then the other recordings."""
    listed: dict[tuple[Any, ...], Source] = {}
    unlisted: list[Source] = []
    for path in filterfalse(is_clutter, files):
        sources = _list_file(path, facts, is_named=False)
        if sources[0].path != path or sources[0].problem:
            if "verdict" not in sources[0].extra:  # Earlier results are no input.
                for one in sources:
                    listed.setdefault(
                        (one.path.resolve(), one.channel, one.start_s, one.stop_s), one
                    )
        elif is_recording(path):
            unlisted += sources
        else:
            _log.warning("Passed over %s, which holds no waveform.", path)
            passed_over += sources
    covered = {key[0] for key in listed}
    unlisted = [
        source for source in unlisted if not covered or source.path.resolve() not in covered
    ]
    if with_classes and listed and unlisted:
        _log.warning("Passed over %d files in %s that no manifest lists.", len(unlisted), root)
        unlisted = []
    elif with_classes:
        unlisted = [_with_class(source, root) for source in unlisted]
    nothing = Source(path=root, problem=f"{root}: no recordings were found there. Check the path.")
    return [*listed.values(), *unlisted] or [nothing]


def _with_class(source: Source, root: Path) -> Source:
    *folders, _ = source.path.relative_to(root).parts
    return (
        replace(source, **parse_facts({"label": folders[0]}))
        if folders and not source.label
        else source
    )


def _merge_labels(sources: list[Source]) -> list[Source]:
    """Give names that differ only by letter case their commonest spelling."""
    for field in ("label", "specimen", "condition", "point", "machine"):
        spellings: dict[str, str] = {}
        for name, _ in Counter(getattr(source, field) or "" for source in sources).most_common():
            spellings.setdefault(fold(name), name)
        for at, source in enumerate(sources):
            if (name := getattr(source, field)) and spellings[fold(name)] != name:
                changes: dict[str, Any] = {field: spellings[fold(name)]}
                sources[at] = replace(source, **changes)
    return sources
