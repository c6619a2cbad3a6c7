"""Finding the separator, the decimal mark and the header from the head of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from spectt.errors import ReadError

MAX_COLUMNS = 5000
COMMENT_MARKS = ("#", "%", "!", "//", "\\", "```")
MISSING = frozenset(
    (
        "",
        "-",
        "--",
        "---",
        "...",
        "–",
        "—",
        "?",
        "nan",
        "-nan",
        "null",
        "none",
        "na",
        "n/a",
        "indef",
    )
) | {"#n/a", "#div/0!", "#num!", "#value!"}

_NUMBER = re.compile(
    r"[-+−]?(\d[\d.,'’\xa0\u202f]*(?<![,'])|[.,]\d+|inf(inity)?)([ed][-+]?\d+)?", re.I
)
_UNIT = re.compile(
    r"|[\[(].*|.*(erg|jy|/|count|adu).*|a|aa|å|\ufffdm?|ang\w*|nm|[uµμ]m|microns?"
    r"|deg|mas|mag|k|d|dex|m?arcsec|[-=_ ]+|double|float|long|int|char|null",
    re.I,
)
_OPENS_QUOTE = re.compile(r'(^|[,;|\s])"')
_HEAD_LINES, _SAMPLE_ROWS = 5000, 300


@dataclass(frozen=True)
class Layout:
    """How a text table is written.

    Attributes
    ----------
    names
        One for each column, unique whatever the case; "col1", "col2", ... without a header.
    units
        For each column, from a row under the header; mostly empty.
    numeric
        For each column, whether the first rows hold numbers.
    delimiter
        A space stands for any run of white space.
    preamble
        The lines above the data: titles, comments and the header.
    """

    names: tuple[str, ...]
    units: tuple[str, ...]
    numeric: tuple[bool, ...]
    has_header: bool
    delimiter: str
    decimal: str
    preamble: tuple[str, ...]

    def find(self, *names: str) -> str | None:
        """Return the table's own spelling of the first of ``names`` that it has, in any case.

        A space counts as an underscore.
        """
        own = {name.lower().replace(" ", "_"): name for name in reversed(self.names)}
        own |= {name.lower(): name for name in self.names}
        return next((own[name.lower()] for name in names if name.lower() in own), None)


def split(line: str, delimiter: str) -> list[str]:
    """Return a line's cells, without quotes or the white space around them."""
    if '"' not in line:
        return (
            line.split() if delimiter == " " else [cell.strip() for cell in line.split(delimiter)]
        )
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as problem:
        raise ReadError(
            f"a line's quotes cannot be read ({problem}); save it as CSV again"
        ) from None
    return [cell.strip() for cell in cells]


def is_comment(line: str) -> bool:
    """Return whether a line is a comment; a spreadsheet's #N/A is not."""
    return line.lstrip(' \t"').startswith(COMMENT_MARKS) and not line.startswith("#N/A")


def records(text: str) -> Iterator[str]:
    """Yield the lines, joined where a quoted cell holds a line break."""
    lines = iter(text.split("\n"))
    for line in lines:
        if line.count('"') % 2 and _OPENS_QUOTE.search(line) and not is_comment(line):
            start = line
            while line.count('"') % 2:
                more = next(lines, None)
                if more is None or len(line) > 2**16:
                    raise ReadError(
                        f"a quote is never closed in {start[:60]!r}; close or remove it"
                    )
                line += "\n" + more
        yield line


def find_layout(head: str) -> Layout:
    """Return the layout of a table that starts with this text."""
    lines = list(islice(records(head), _HEAD_LINES))
    filled = [
        at for at, line in enumerate(lines) if line.strip(' \t,;|"\x1a') and not is_comment(line)
    ]
    if not filled:
        raise ReadError("the file has no rows; check that it is the right one")
    # The later lines are data, however long the preamble is.
    later = filled[len(filled) // 2 :]
    sample = [lines[at] for at in later[:: len(later) // _SAMPLE_ROWS + 1]]
    delimiter = _delimiter(sample, [lines[at] for at in filled[:20]])
    body = [split(line, delimiter) for line in sample]
    width = Counter(map(len, body)).most_common(1)[0][0]
    if width > MAX_COLUMNS:
        raise ReadError(f"a line has over {MAX_COLUMNS:,} values; write one record to a line")
    numeric = [_holds_numbers([row[at] for row in body if at < len(row)]) for at in range(width)]

    first = _first_row(((at, split(lines[at], delimiter)) for at in filled), numeric, delimiter)
    if first is None:  # A table of words, or an empty one, starts with its header.
        rows = (at for at in filled if sum(map(bool, split(lines[at], delimiter))) > width / 2)
        first = next(rows, filled[0]) + 1
    names, units = _header(lines[:first], delimiter, width)
    count = len(names) or width
    body += [split(lines[at], delimiter) for at in filled[:_SAMPLE_ROWS] if at >= first]
    return Layout(
        names=_unique(names or [""] * width),
        units=tuple([*units, *[""] * count][:count]),
        numeric=tuple([*numeric, *[False] * count][:count]),
        has_header=bool(names),
        delimiter=delimiter,
        decimal=_decimal([cell for row in body for cell in row if _is_number(cell)], delimiter),
        preamble=tuple(part for line in lines[:first] for part in line.split("\n")),
    )


def _first_row(
    rows: Iterator[tuple[int, list[str]]], numeric: list[bool], delimiter: str
) -> int | None:
    """Return where the data start: at numbers, or earlier at rows that only lack theirs."""
    headed, blank = False, None
    for at, row in rows:
        if len(row) != len(numeric) and (delimiter == " " or len(row) < 2):
            continue
        cells = [
            cell for cell, wanted in zip(row, numeric, strict=False) if wanted and _given(cell)
        ]
        if sum(map(_is_number, cells)) > len(cells) / 2:
            return blank or at
        if cells:
            headed, blank = True, None
        elif headed and "".join(row).strip("-"):
            blank = blank or at
    return None


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _given(cell: str) -> bool:
    return cell.lower() not in MISSING


def _holds_numbers(cells: list[str]) -> bool:
    given = list(filter(_given, cells))
    return sum(map(_is_number, given)) > len(given) / 2


def _delimiter(sample: list[str], top: list[str]) -> str:
    unquoted, first = [re.sub(r'"[^"]*"', "x", line) for line in sample], top[0]
    # "6563,2 0,95" has commas in every line too, but spaces make every cell a number.
    spaced = [line.split() for line in unquoted]
    numbers = sum(len(row) > 1 and all(map(_is_number, row)) for row in spaced)
    # Tabs that only align numbers do not match the header's; tabs around empty cells do.
    tabs = {line.count("\t") for line in unquoted}
    headed = any({line.count("\t")} == tabs and re.search(r"[^\W\deE]", line) for line in top)
    tabbed = 0 not in tabs and (headed or len(set(map(len, spaced))) > 1)
    if numbers > 0.6 * len(sample) and not tabbed:
        return " "
    marks = [m for m in "\t;|," if sum(m in line for line in unquoted) > 0.8 * len(sample)]
    # A mark that the first line lacks, though it has all its commas, belongs to notes in a CSV.
    if "," in marks and first.count(",") == unquoted[-1].count(",") > 0:
        marks = [mark for mark in marks if mark in first]
    return marks[0] if marks else " "


def _decimal(numbers: list[str], delimiter: str) -> str:
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    # A mark that three digits follow could also group thousands, so it has no vote.
    votes = Counter(
        "," if cell.rfind(",") > cell.rfind(".") else "."
        for cell in marked
        if not re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*", cell)
    )
    if votes:
        return votes.most_common(1)[0][0]
    return "," if delimiter == ";" and any("," in cell for cell in marked) else "."


def _header(above: list[str], delimiter: str, width: int) -> tuple[list[str], list[str]]:
    """Return the names and the units: from the last lines above the data that have a cell each."""
    rows = []
    for line in [line for line in above if not is_comment(line)] or above[-10:]:
        cells = _header_cells(line.lstrip("#%!\\/ "), delimiter, width)
        if cells and not re.fullmatch(r"[-=_+ ]*", "".join(cells)):
            rows.append(cells)
    if not rows and not all(map(is_comment, above)):  # A title, and then a header in a comment.
        return _header(list(filter(is_comment, above)), delimiter, width)
    units: list[str] = []
    while len(rows) > 1 and sum(bool(_UNIT.fullmatch(c)) for c in rows[-1]) >= len(rows[-1]) * 0.6:
        row = rows.pop()
        units = units if {"double", "float", "null"} & set(row) else row
    return (rows[-1] if rows else []), units


def _header_cells(line: str, delimiter: str, width: int) -> list[str]:
    if delimiter != " ":
        cells = split(line, delimiter)
        if len(cells) >= width - 1 and (sum(map(bool, cells)) > 1 or width == 1):
            return cells + [""] * (width - len(cells))
    ways = (
        split(line, " "),
        re.findall(r"[^\s\[(]+(?:\s*[\[(][^\])]*[\])])?", line),  # wave (nm)  flux (Jy)
        re.split(r"\s*[|,;\t]\s*|\s{2,}", line.strip("| \t")),
    )
    cells = next((cells for cells in reversed(ways) if len(cells) == width and all(cells)), [])
    # A title may happen to have one word for each column.
    return [] if {"and", "of", "vs", "vs.", "versus", "for", "the"} & set(cells) else cells


def _unique(names: list[str]) -> tuple[str, ...]:
    seen: Counter[str] = Counter()
    unique = []
    for number, given in enumerate(names, 1):
        name = given or f"col{number}"
        seen[name.lower()] += 1
        unique.append(name if seen[name.lower()] == 1 else f"{name}_{seen[name.lower()]}")
    return tuple(unique)
