import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "eval" / "footprints.py"


def test_the_script_reports_gigabytes():
    flags = ["--graph", "synthetic1", "--agents", "--purifiers", "jaccard"]
    table = subprocess.run(
        [sys.executable, SCRIPT, *flags], capture_output=True, text=True, check=True
    ).stdout
    _, name, _, gigabytes, _ = table.splitlines()[2].split("|")
    assert name == " `random` under `jaccard` "
    assert 0.1 < float(gigabytes) < 4
