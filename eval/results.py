"""Refill the tables and plots of the docs from eval/results/: `python eval/results.py [PAGE ...]`."""

import sys
from pathlib import Path

from galgym.experiments.documents import refreshed

FOLDER = Path(__file__).resolve().parent
PAGES = [FOLDER.parent / "README.md", *sorted(FOLDER.parent.glob("docs/*.md"))]

if __name__ == "__main__":
    for page in [Path(name) for name in sys.argv[1:]] or PAGES:
        if (text := refreshed(page, FOLDER, draw=True)) != page.read_text(encoding="utf-8"):
            page.write_text(text, encoding="utf-8")
            print(f"updated {page}")
