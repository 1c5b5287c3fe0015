"""A table of plain text, as the terminal, Markdown, LaTeX and HTML each need it."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\ or a rule, [ and * would be read as their arguments
    "*": "{*}",
    "±": r"$\pm$",
    "−": "$-$",
    "×": r"$\times$",
    "†": r"$^\dagger$",
    "§": r"$^\S$",
    "‡": r"$^\ddagger$",
}


@dataclass(frozen=True)
class Field:
    """A cell's text, and whether it stands out."""

    text: str
    bold: bool = False


@dataclass(frozen=True)
class Table:
    """Rows under a header, of which the first `names` columns are names and the rest figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[Field]]
    names: int = 1
    notes: Sequence[str] = ()

    def print(self) -> None:
        """To the terminal. A name is folded rather than cut, and a pipe gets whole lines."""
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for index, title in enumerate(self.header):
            is_name = index < self.names
            table.add_column(
                Text(title), justify="left" if is_name else "right", no_wrap=not is_name, overflow="fold"
            )
        for row in self.rows:
            table.add_row(*(Text(_one_line(cell.text), "bold" if cell.bold else "") for cell in row))
        console = Console()
        console = console if console.is_terminal else Console(width=10_000)
        console.print(table, *(Text(_one_line(note), "dim") for note in self.notes), sep="\n")

    def markdown(self) -> str:
        """A GitHub table, with the notes below."""
        header, *rows = self._marked_up(markdown_text, "**{}**")
        rule = ["---" if index < self.names else "--:" for index in range(len(header))]
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        return "\n".join([*lines, "", markdown_text(" ".join(self.notes))]).rstrip() + "\n"

    def latex(self) -> str:
        """A `table` that needs the package booktabs."""
        header, *rows = (" & ".join(row) + r" \\" for row in self._marked_up(latex_text, r"\textbf{{{}}}"))
        columns = "l" * self.names + "r" * (len(self.header) - self.names)
        body = [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        caption = rf"\caption{{{latex_text(' '.join(self.notes))}}}"
        return "\n".join([r"\begin{table}", r"\centering", *body, caption, r"\end{table}", ""])

    def html(self) -> str:
        """A `<table>`, with the notes in a paragraph below."""

        def line(row: list[str], tag: str) -> str:
            kinds = ["name" if index < self.names else "figure" for index in range(len(row))]
            cells = (f'<{tag} class="{kind}">{text}</{tag}>' for kind, text in zip(kinds, row, strict=True))
            return f"<tr>{''.join(cells)}</tr>"

        header, *rows = self._marked_up(html.escape, "<b>{}</b>")
        body = "\n".join(line(row, "td") for row in rows)
        table = f"<table><thead>{line(header, 'th')}</thead><tbody>\n{body}\n</tbody></table>"
        return f'<div class="scrolls">{table}</div>\n<p class="note">{html.escape(" ".join(self.notes))}</p>'

    def _marked_up(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        rows = [[Field(title) for title in self.header], *self.rows]
        return [
            [(bold if cell.bold else "{}").format(escape(_one_line(cell.text))) for cell in row]
            for row in rows
        ]


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![a-z\d])_|_(?![a-z\d]))", r"\\\1", _one_line(text))


def latex_text(text: str) -> str:
    """Text that LaTeX shows as it is."""
    return "".join(_LATEX.get(character, character) for character in _one_line(text))


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
