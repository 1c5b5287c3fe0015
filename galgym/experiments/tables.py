"""Tables of results, for the terminal, Markdown, LaTeX and HTML. Every cell is plain text."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from galgym.evaluation.statistics import PROBLEM_COLUMNS, summarize

CONDITIONS = (*PROBLEM_COLUMNS, "classifier", "state", "purifier", "purify_every")
SCORES = {
    "test_micro_f1": "test micro-F1",
    "test_macro_f1": "test macro-F1",
    "val_micro_f1": "validation micro-F1",
    "edge_auc": "edge AUC",
}
MARKS = {
    "trained_on_graph": ("†", "trained on this graph"),
    "used_validation": ("‡", "reads validation labels"),
}
SIMULATED_NOTE = "A graph named -sim has simulated features."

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
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
}


@dataclass(frozen=True)
class Cell:
    """A cell's text, and whether it stands out."""

    text: str
    bold: bool = False


@dataclass(frozen=True)
class Table:
    """Rows under a header, of which the first `names` columns are names and the rest figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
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
        rows = [[Cell(title) for title in self.header], *self.rows]
        return [
            [(bold if cell.bold else "{}").format(escape(_one_line(cell.text))) for cell in row]
            for row in rows
        ]


def print_summary(episodes: pd.DataFrame, score: str = "test_micro_f1", reference: str = "random") -> None:
    """Print each agent's mean and 95% interval, and its paired difference from `reference`."""
    summary_table(episodes, score, reference).print()


def summary_table(episodes: pd.DataFrame, score: str = "test_micro_f1", reference: str = "random") -> Table:
    """One row for each agent and condition. The best mean on each problem is bold."""
    summary = summary_of(episodes, score, reference)
    problem = [column for column in PROBLEM_COLUMNS if column in summary]
    groups = summary.groupby(problem, sort=False)
    is_best = (summary["mean"] == groups["mean"].transform("max")) & (groups["mean"].transform("size") > 1)
    names = ["graph", *varying(summary, CONDITIONS[1:]), "agent"]
    compares = summary["difference"].notna().any()
    rows = []
    for index in groups.ngroup().sort_values(kind="stable").index:
        row = summary.loc[index]
        cells = [Cell(str(row[name])) for name in names[:-1]] + [Cell(row["agent"] + marks_of(row))]
        cells += [Cell(str(row["seeds"])), Cell(estimate(row["mean"], row["interval"]), is_best[index])]
        rows.append(
            cells + [Cell(estimate(row["difference"], row["difference_interval"], "+"))] * int(compares)
        )
    header = [*names, "seeds", SCORES[score], *([f"vs {reference}"] if compares else [])]
    shared = [
        f"{name} {summary[name].iloc[0]}" for name in CONDITIONS if name in summary and name not in names
    ]
    method = "Percent, with 95% intervals" + ("; differences are on paired seeds." if compares else ".")
    return Table(
        header,
        rows,
        len(names),
        [method, *[f"All rows: {', '.join(shared)}."] * bool(shared), *notes_on(summary)],
    )


def summary_of(
    episodes: pd.DataFrame, score: str = "test_micro_f1", reference: str = "random"
) -> pd.DataFrame:
    """`summarize` under all the conditions that a suite can vary, with the columns of `MARKS`."""
    keys = [column for column in (*CONDITIONS, "agent") if column in episodes]
    marks = episodes.groupby(keys, sort=False, as_index=False)[list(MARKS)].any()
    return summarize(episodes, score, reference, CONDITIONS).merge(marks, on=keys)


def varying(table: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    """The columns that hold more than one value."""
    return [column for column in columns if column in table and table[column].nunique() > 1]


def estimate(mean: float, interval: float, sign: str = "") -> str:
    """A fraction and its interval's half-width, as in `71.3 ± 1.2`."""
    if pd.isna(mean):
        return ""
    text = f"{round(100 * mean, 1) + 0.0:{sign}.1f}".replace("-", "−")
    return text if pd.isna(interval) else f"{text} ± {100 * interval:.1f}"


def marks_of(row: pd.Series) -> str:
    """The footnote marks of a row of `summary_of`."""
    return "".join(mark for column, (mark, _) in MARKS.items() if row[column])


def notes_on(summary: pd.DataFrame) -> list[str]:
    """What the marks in a summary mean, and that features are simulated where they are."""
    notes = [f"{mark} {meaning}." for column, (mark, meaning) in MARKS.items() if summary[column].any()]
    return notes + [SIMULATED_NOTE] * bool(summary["graph"].str.contains(r"reddit\d-sim").any())


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![a-z\d])_|_(?![a-z\d]))", r"\\\1", _one_line(text))


def latex_text(text: str) -> str:
    """Text that LaTeX shows as it is."""
    return "".join(_LATEX.get(character, character) for character in _one_line(text))


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
