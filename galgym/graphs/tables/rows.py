"""From a text file to rows of cells."""

import csv
import gzip
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from galgym.errors import InputError
from galgym.graphs.failures import reading
from galgym.graphs.options import SEPARATORS, ReadOptions
from galgym.graphs.sizes import check_file, check_reading

SAMPLE_LINES = 200
COMMENT = re.compile(r"[#%]+(\s|$)")  # with the space, because "#tag" is an id
ATTRIBUTES = re.compile(r"""\{(?:(?:['"][^'"]*['"]|\d+): .*)?\}""")  # an edge's dict, as networkx writes it
ENDS_IN_ATTRIBUTES = re.compile(rf"^([^{{]*?([\t;|, ])) *({ATTRIBUTES.pattern})[\s;|,]*$")


@dataclass
class Rows:
    """A file's non-blank rows, their cells stripped, and the line on which each starts."""

    path: Path
    separator: str
    cells: list[list[str]]
    lines: list[int]


def format_of(path: Path) -> str:
    """The file's suffix in lower case, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_text(path: Path, encoding: str) -> str:
    """A file's text, with one spelling for each accented letter and no byte-order marks."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with reading(path), opener(path, "rt", encoding=encoding) as file:
        return unicodedata.normalize("NFC", file.read().replace("\ufeff", ""))


def read_rows(path: Path, options: ReadOptions, *, one_column: bool = False) -> Rows:
    """Split a file. Where `one_column` is enough, spaces belong to the cell."""
    with reading(path):
        check_file(path, 6)
    text = read_text(path, options.encoding)
    num_lines, num_cells = text.count("\n"), max(map(text.count, SEPARATORS.values()))
    check_reading(path, 450 * num_lines + 30 * num_cells + 5 * len(text))
    lines = ["" if COMMENT.match(line) else line for line in text.split("\n")]
    sample = [line for line in lines if line.strip()][:SAMPLE_LINES]
    with reading(path):
        rows = Rows(
            path, _separator(path, [_without_dict(line) for line in sample], options, one_column), [], []
        )
        if _ends_in_dicts(path, sample, rows.separator, options):
            lines = [ENDS_IN_ATTRIBUTES.sub(_quoted, line) for line in lines]
        reader = _reader([*lines, ""], rows.separator)
        start, last = 1, []
        for last in reader:
            if any(cells := [cell.strip() for cell in last]):
                rows.cells.append(cells)
                rows.lines.append(start)
            start = reader.line_num + 1  # type: ignore[attr-defined]
    if last:  # the empty line added above was swallowed
        raise InputError(f'{path}, line {rows.lines[-1] if rows.lines else 1}: a quote (") is never closed')
    return rows


def usual_width(rows: Iterable[list[str]]) -> tuple[int, int]:
    """The commonest length among rows of several cells, and how many rows have it."""
    widths = Counter(len(row) for row in reversed(list(rows)) if len(row) > 1)  # a tie goes against titles
    return widths.most_common(1)[0] if widths else (1, 0)


def _without_dict(line: str) -> str:
    """A dict's own spaces and commas say nothing of the file's separator."""
    return ENDS_IN_ATTRIBUTES.sub(r"\1{}", line)


def _ends_in_dicts(path: Path, sample: list[str], separator: str, options: ReadOptions) -> bool:
    """Whether most lines have a dict as their last cell, and not just at the end of it."""
    marks = [match[2] for match in map(ENDS_IN_ATTRIBUTES.match, sample) if match]
    if len(marks) == len(sample) and marks and separator not in marks and not options.separator:
        raise InputError(
            f"{path}: {sample[0][:60]!r} may be split at {separator!r} or at {marks[0]!r}; "
            "say which with --separator"
        )
    return 2 * marks.count(separator) > len(sample)


def _quoted(attributes: re.Match[str]) -> str:
    """The dict as one cell, whatever separators it holds."""
    return '{}"{}"'.format(attributes[1], attributes[3].replace('"', '""'))


def _reader(lines: list[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = [line.expandtabs(1).strip() for line in lines]
    return csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)


def _separator(path: Path, sample: list[str], options: ReadOptions, one_column: bool) -> str:
    """The separator that gives the most rows one width; on a tie, the one less likely inside a cell."""
    text = "\n".join(sample)
    marks = [mark for mark in SEPARATORS.values() if mark != " " or not one_column]
    # Line by line, so that the wrong separator cannot open a quote that swallows the sample.
    fits = {
        mark: usual_width(next(_reader([line[:100_000]], mark)) for line in sample)[1]
        for mark in marks
        if mark in text
    }
    if options.separator and fits.get(chosen := SEPARATORS.get(options.separator, options.separator)):
        return chosen
    # A space is a separator of last resort: titles and ids hold spaces too.
    best = max(fits, key=lambda mark: fits[mark] * (0.7 if mark == " " else 1), default=",")
    if best == "," and fits.get(" ", 0) >= fits.get(",", 0) > 0 and not re.search(r"\D,|,\D", text):
        raise InputError(
            f"{path}: {sample[0][:60]!r} may be split at commas, or at spaces with commas in its numbers; "
            "say which with --separator , or --separator space"
        )
    return best if fits.get(best) else ","
