"""How a text file's table is laid out, told from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

from brinell.errors import BrinellError
from brinell.io.parse.column_names import is_unit
from brinell.io.parse.text import GROUPED, tidy

Kind = Literal["number", "stamp", "text", "empty"]
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
TIME_OF_DAY = r"(?:(?P<hours>\d{1,2}):)?(?P<minutes>\d\d):(?P<seconds>\d\d(?:[.,:]\d+)?)"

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
_SPOILT = re.compile(r"#\S+|n/?a|null|none|-+|\?+|[a-z<>~]* ?-?\d+[.,]\d{3,}", re.IGNORECASE)
_OVER_RANGE = re.compile(
    r"(?i)([-−]?)\+?(?:∞|1[.,]#INF0*|over(?:[ _]?(?:range|load|flow))?|ovl?d?|ol)"
)
_MISSING = re.compile(r"(?i)#?n/?a|#nv|null|none|-?1[.,]#(?:QNAN|IND)0*")
_FILLED = re.compile(r'[^ \t,;|"\x1a\0]')
_JUDGED_ROWS = 24


@dataclass(frozen=True)
class Layout:
    """The table's marks, what each column holds, and the line where its values begin."""

    delimiter: str
    decimal: str
    kinds: tuple[Kind, ...]
    first_row: int

    @property
    def width(self) -> int:
        """The number of columns, without the empty ones at the end."""
        return max(at for at, kind in enumerate(self.kinds, 1) if kind != "empty")

    def describe(self) -> str:
        separated = f", separated by {DELIMITERS[self.delimiter]}" if self.width > 1 else ""
        return f"text{separated}{', with decimal commas' if self.decimal == ',' else ''}"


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


def plain_number(cell: str) -> str:
    """Return a cell without the dress that spreadsheets give a number.

    >>> plain_number("(1.5)"), plain_number("1.5-"), plain_number("'−1.5 g")
    ('-1.5', '-1.5', '-1.5')
    """
    bare = tidy(cell).removeprefix("=").strip("'\"")
    bare = bare.removesuffix(unit_in(bare) or "").strip()
    if bare[-1:].isdigit():
        return bare
    return re.sub(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$", r"-\1\2", bare)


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


def is_damaged(cells: list[str]) -> bool:
    """Tell a row of values, in which one is spoilt, from a title or a header."""
    texts = [cell for cell in cells if kind_of(cell) == "text"]
    return bool(texts) and all(_SPOILT.fullmatch(t[:64]) or as_reading(t) != t for t in texts)


def kind_of(cell: str) -> Kind:
    if len(cell) > 64:
        return "text"
    if _NUMBER.fullmatch(cell):
        return "number"
    if not (bare := plain_number(cell)):
        return "empty"
    return "number" if _NUMBER.fullmatch(bare) else "stamp" if _STAMP.fullmatch(bare) else "text"


def find_layout(lines: list[str]) -> Layout:
    """Return the layout under which most of `lines` are alike rows of numbers."""
    filled = list(filter(_FILLED.search, lines))
    later = filled[len(filled) // 2 :]  # These lie below any titles.
    sample = [line[:16384] for line in later[:: max(1, len(later) // _JUDGED_ROWS)]]
    delimiter, kinds = _find_delimiter(sample, lines, later)
    first_row = _find_first_row(lines, delimiter, kinds)
    rows = [split_cells(line, delimiter) for line in (*lines[first_row:][:8], *sample)]
    columns = zip(kinds, zip_longest(*rows, fillvalue=""), strict=False)
    votes = sum(_vote_on_decimal(cells, delimiter) for kind, cells in columns if kind == "number")
    return Layout(delimiter, "," if votes > 0 else ".", kinds, first_row)


def _find_delimiter(
    sample: list[str], lines: list[str], later: list[str]
) -> tuple[str, tuple[Kind, ...]]:
    """Return the mark between the columns, and what each column holds."""
    text = "\n".join(sample)
    fits = {mark: _fit(sample, mark) for mark in DELIMITERS if mark in text or mark == "\t"}
    delimiter = max(fits, key=lambda mark: (fits[mark][0], fits[mark][1].count("number")))
    score, kinds = fits[delimiter]
    if not score:
        raise BrinellError(
            "it holds no table of numbers. Export the waveform with one row for each sample."
        )
    if delimiter == "," and kinds == ("number", "number") and fits["\t"][0] == score:
        above = lines[: _find_first_row(lines, "\t", ("number",))]
        return (delimiter, kinds) if _are_two_columns(above, later) else ("\t", ("number",))
    if (
        delimiter == ","
        and "." not in text
        and re.search(r"(?m)(^|,)(-0,\d|0\d\d\d)", re.sub(r'"[^"\n]*"', "", text))
    ):
        raise BrinellError(
            "it uses commas both between columns and as the decimal mark. Export it again with "
            "semicolons between the columns, or with decimal points."
        )
    return delimiter, kinds


def _fit(sample: list[str], delimiter: str) -> tuple[float, tuple[Kind, ...]]:
    """Return how well `delimiter` makes alike rows of values, and the kind of each column."""
    rows = [tuple(map(kind_of, split_cells(line, delimiter))) for line in sample]
    rows = [row for row in rows if "number" in row]
    if 2 * len(rows) < len(sample) or not rows:
        return 0, ()
    width = max(Counter(map(len, rows)).items(), key=lambda item: (item[1], item[0]))[0]
    alike = [row for row in rows if len(row) == width]
    counts = [
        Counter(kind for kind in column if kind != "empty") for column in zip(*alike, strict=True)
    ]
    kinds: tuple[Any, ...] = tuple(
        count.most_common(1)[0][0] if count else "empty" for count in counts
    )
    if "number" not in kinds:
        return 0, ()
    # A cell of another table, cut at the wrong mark, is text that is mostly digits.
    cells = split_cells(sample[len(sample) // 2], delimiter)
    broken = sum(
        kind_of(c) == "text" and bool(re.search(r"\d[,;|\t ]|[,;|\t ][-\d]", c)) for c in cells
    )
    return (0.5 + len(alike) / len(sample)) / (1 + broken), kinds


def _find_first_row(lines: list[str], delimiter: str, kinds: tuple[Kind, ...]) -> int:
    """Return the first line of the first long run of rows, or else of the longest."""
    valued = [at for at, kind in enumerate(kinds) if kind in ("number", "stamp")]
    start, run, longest = 0, 0, (0, 0)
    for number, line in enumerate(lines):
        cells = split_cells(line, delimiter)
        is_values = "number" in map(kind_of, cells) or len(cells) == 1
        row = [
            *map(kind_of, map(as_reading, cells) if is_values else cells),
            *["empty"] * len(kinds),
        ]
        fitting = sum(row[at] == kinds[at] for at in valued)
        # A column such as the speed may begin later than the others.
        has_holes = (
            fitting >= 2 and len(cells) >= len(kinds) and "text" not in row and row[0] != "empty"
        )
        if fitting == len(valued) or has_holes:
            # Whole numbers may yet be settings, such as the count of samples.
            start, run = start if run else number, run + (3 if re.search(r"\d[.,]\d", line) else 1)
            longest = max(longest, (run, -start))
        elif "text" in row and not is_damaged(cells):
            run = 0
        if run >= 8:
            break
    return -longest[1] + _count_settings(lines[-longest[1] :][:64], delimiter, valued[-1])


def _count_settings(lines: list[str], delimiter: str, at: int) -> int:
    """Return how many leading rows hold a rate or a count, far above the fractions below them."""
    cells = [[*split_cells(line, delimiter), *[""] * (at + 1)][at] for line in lines]
    count = next((n for n, cell in enumerate(cells) if not re.fullmatch(r"\d+( ?Hz)?", cell)), 0)
    rest = [match[1] for cell in cells[count:] if (match := re.match(r"[-+]?(\d*)[.,]\d+$", cell))]
    digits = max(map(len, cells[:count]), default=0)
    return count if len(rest) > 32 and digits >= 3 + max(map(len, rest)) else 0


def _are_two_columns(above: list[str], later: list[str]) -> bool:
    """Tell 12,34 as two whole numbers from the same with a decimal comma."""
    pairs = [line.strip().split(",") for line in later if line.count(",") == 1]
    if any(re.match(r"0\d|\d+[eE]", right) or left == "-0" for left, right in pairs):
        return False
    header = next((line for line in reversed(above) if line.strip()), None)
    if header is not None:
        return "," in header
    if len({left for left, _ in pairs}) == len(pairs) or any(right == "0" for _, right in pairs):
        return True
    raise BrinellError(
        f"its rows, such as {later[0].strip()}, could be one number with a decimal comma or two "
        "columns. Add a header row that names each column."
    )


def _vote_on_decimal(cells: Sequence[str], delimiter: str) -> int:
    """Return above 0 for decimal commas and below 0 for points: the surer, the further."""
    marked = []
    for cell in cells:
        if (marks := re.findall("[.,]", cell)) and kind_of(cell) == "number":
            if not GROUPED.fullmatch(plain_number(cell)):
                return 100 if marks[-1] == "," else -100
            marked.append((plain_number(cell), marks))
    if not marked:
        return 0
    # Three digits follow every mark. It groups thousands if the values below 1000 have none.
    mark = marked[0][1][0]
    is_grouping = mark == delimiter or any(len(marks) > 1 for _, marks in marked)
    is_grouping |= any(re.fullmatch(r"[+-]?[1-9]\d\d", cell) for cell in cells) and not any(
        re.match(r"[+-]?\d{3}[.,]", number) for number, _ in marked
    )
    return 1 if (mark == ",") != is_grouping else -1
