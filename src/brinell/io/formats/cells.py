"""The cells of a text table: how a line is split, and what each cell holds."""

import csv
import re
from typing import Literal

from brinell.io.parse.column_names import is_unit
from brinell.io.parse.numbers import GROUPED
from brinell.io.parse.text import tidy

Kind = Literal["number", "stamp", "text", "empty"]
TIME_OF_DAY = r"(?:(?P<hours>\d{1,2}):)?(?P<minutes>\d\d):(?P<seconds>\d\d(?:[.,:]\d+)?)"
FRACTION = re.compile(r"\d[.,]\d")

_LONGEST_VALUE = 64
_NUMBER = re.compile(
    r"[+-]?(?:(?:\d+[.,]?\d*|[.,]\d+|[1-9]\d{0,2}(?P<group>[.,' ])\d{3}(?:(?P=group)\d{3})*"
    r"(?:(?!(?P=group))[.,]\d*)?)(?:[ed][+-]?\d+)?|nan|inf(?:inity)?)",
    re.IGNORECASE,
)
_STAMP = re.compile(
    r"(?:\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}[T_]?|\w{3,9} \d\d?, \d{4})?(?:,? +)?"
    + TIME_OF_DAY
    + r"(?: ?[AP]M)?(?: ?Z| UTC| ?[+-]\d\d:?\d\d)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"[-+−]?\d[\d.,]*(?:[eE][-+]?\d+)? ?([^\d\s.,;|eE][^\s,;]*)")
_OVER_RANGE = re.compile(
    r"(?i)([-−]?)\+?(?:∞|1[.,]#INF0*|over(?:[ _]?(?:range|load|flow))?|ovl?d?|ol)"
)
_MISSING = re.compile(r"(?i)#?n/?a|#nv|null|none|-?1[.,]#(?:QNAN|IND)0*")
# A spreadsheet's error, a dash or a query in place of a value, or a value with a remark before it.
_SPOILT = re.compile(r"(?i)#\S+|-+|\?+|[a-z<>~]* ?-?\d+[.,]\d{3,}")
_QUOTED_OVER_LINES = re.compile(rb'"(?<![^,;\t|\n]")[^"\n]*\n[^"]{0,500}"(?=[,;\t|\r\n])')
_AS_PYTHON = str.maketrans(",d", ".e", "' ")


def unwrap_cells(lines: bytes) -> bytes:
    """Put each quoted cell on one line. A spreadsheet saves a cell's line breaks as they are."""
    if b'"' not in lines:
        return lines
    return _QUOTED_OVER_LINES.sub(lambda cell: b" ".join(cell[0].splitlines()), lines)


def split_cells(line: str, delimiter: str) -> list[str]:
    """Return a line's cells, without their quotes and outer spaces."""
    if '"' in line:
        line = " ".join(line.split()) if delimiter == " " else line
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    elif delimiter == " ":  # In columns of fixed width, a minus sign may fill the last space.
        cells = re.sub(r"(?<=\d)-(?=\d+\.\d+(?![\d.:]))", " -", line).split()
    else:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def kind_of(cell: str) -> Kind:
    if len(cell) > _LONGEST_VALUE:
        return "text"
    if _NUMBER.fullmatch(cell):
        return "number"
    if not (bare := bare_value(cell)):
        return "empty"
    return "number" if _NUMBER.fullmatch(bare) else "stamp" if _STAMP.fullmatch(bare) else "text"


def bare_value(cell: str) -> str:
    """Return a value without its unit, or the format that a spreadsheet gave it.

    >>> bare_value("(1.5)"), bare_value("1.5-"), bare_value("'−1.5 g")
    ('-1.5', '-1.5', '-1.5')
    """
    bare = tidy(cell).removeprefix("=").strip("'\"")
    bare = bare.removesuffix(unit_in(bare) or "").strip()
    if bare[-1:].isdigit():
        return bare
    return re.sub(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$", r"-\1\2", bare)


def as_float(cell: str, decimal: str) -> float:
    """Return a cell of the kind "number". A mark that cannot group thousands is a decimal one."""
    number = bare_value(cell)
    marks = re.findall("[.,]", number)
    if len(marks) > 1:
        number = number.replace(marks[0], "")
    elif marks != [decimal] and GROUPED.fullmatch(number):
        number = re.sub("[.,]", "", number)
    return float(number.lower().translate(_AS_PYTHON))


def unit_in(cell: str) -> str | None:
    """Return the unit that follows a number in the same cell."""
    match = _WITH_UNIT.fullmatch(cell)
    return match[1] if match and is_unit(match[1]) else None


def as_reading(cell: str) -> str:
    """Spell an instrument's words for a reading that is over range, or missing, as numbers.

    >>> as_reading("-∞"), as_reading("+OVER"), as_reading("#N/A"), as_reading("0,5")
    ('-inf', 'inf', 'nan', '0,5')
    """
    if over := _OVER_RANGE.fullmatch(cell):
        return "-inf" if over[1] else "inf"
    return "nan" if _MISSING.fullmatch(cell) else cell


def has_words(cells: list[str]) -> bool:
    """Tell a title or a header from a row of values, even one in which a value is spoilt."""
    return any(
        kind_of(as_reading(cell)) == "text" and not _SPOILT.fullmatch(cell[:_LONGEST_VALUE])
        for cell in cells
    )
