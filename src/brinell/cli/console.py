"""Results go to standard output; progress and messages go to standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from cyclopts import Parameter, validators

Seed = Annotated[int, Parameter(validator=validators.Number(gte=0))]
_OPTIONS = {"rate_hz": "--rate", "machine_file": "--machine", "lines": "--line"}
# These are columns of a manifest or a register, and no option gives them.
_ONLY_IN_TABLES = {
    *("point", "machine", "time", "label", "specimen", "condition", "start_s", "stop_s"),
    *("bpfo", "bpfi", "bsf", "ftf", "alert_level", "danger_level"),
    *("elements", "element_diameter_mm", "pitch_diameter_mm", "contact_angle_deg"),
}


def emit_json(record: Mapping[str, Any]) -> None:
    """Write one line of JSON Lines."""
    print(json.dumps(record, allow_nan=False), flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows of text in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def note(message: str) -> None:
    print(message, file=sys.stderr)


def log_with_times() -> None:
    """Show what a command that runs for long is doing, each line with its time."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", force=True)
    logging.getLogger("brinell").setLevel(logging.INFO)


def fail(message: str, needs: Sequence[str] = ()) -> None:
    note(f"Error: {with_options(message, needs)}")


def with_options(text: str, needs: Sequence[str]) -> str:
    """Add the options that give the facts which `text` asks for.

    >>> with_options("Give the sample rate.", ["rate_hz"])
    'Give the sample rate. Use --rate.'
    >>> with_options("Give the time in a manifest.", ["time"])
    'Give the time in a manifest.'
    """
    options = [option_for(fact) for fact in needs if fact not in _ONLY_IN_TABLES]
    return f"{text} Use {' or '.join(options)}." if options else text


def option_for(fact: str) -> str:
    return _OPTIONS.get(fact, f"--{fact.replace('_', '-')}")


@contextmanager
def files_passed_over() -> Iterator[list[str]]:
    """Yield a list of what is said of files in folders that no result will stand for."""
    said: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        said.append(record.getMessage())
        return True

    loggers = [logging.getLogger(f"brinell.io.inputs.{name}") for name in ("folders", "sources")]
    for logger in loggers:
        logger.addFilter(keep)
    try:
        yield said
    finally:
        for logger in loggers:
            logger.removeFilter(keep)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done, from 0 to 1. Only a terminal shows the bar."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)
