"""`galgym report`."""

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from galgym.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Report:
    """Turn saved results into an HTML page, Markdown and LaTeX tables, and plots.

    Attributes:
        sources: Folders that eval, sweep or train wrote, or episodes.csv files.
        out: The folder to write to; unless given, that of the first source.
        score: test_micro_f1, test_macro_f1, val_micro_f1 or edge_auc.
        reference: The agent that differences are taken from; random unless given.
        title: The page's heading; unless given, the name of --out.
    """

    sources: Positional[tuple[Path, ...]] = ()
    out: Path | None = None
    score: str = "test_micro_f1"
    reference: str | None = None
    title: str | None = None

    def run(self) -> None:
        """Write the report. Nothing is played, and nothing that the results name is loaded."""
        if not self.sources:
            raise InputError("name the results, as in galgym report results/latest")

        from galgym.experiments.report import read_results, write_report

        sources = [source.expanduser() for source in self.sources]
        episodes, curves = read_results(sources)
        out = (self.out or (sources[0] if sources[0].is_dir() else sources[0].parent)).expanduser()
        title = self.title or out.resolve().name
        page = write_report(out, title, episodes, curves, score=self.score, reference=self.reference)
        print(f"The report is {page}")
