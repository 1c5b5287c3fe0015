"""What a path stands for: one file, a file with its companions, or a folder."""

import re
from pathlib import Path

from galgym.errors import InputError
from galgym.graphs.tables.rows import format_of

WHOLE_GRAPH = (".npz", ".gml", ".graphml", ".allx")
TABLE = (
    ".csv",
    ".tsv",
    ".txt",
    ".tab",
    ".dat",
    ".json",
    ".npy",
    ".edges",
    ".edgelist",
    ".cites",
    ".content",
    "",
)
# Tried in this order, so that "node_labels" is labels and "node_feature_label" is features.
ROLES = (
    ("edges", r"edge|link|\.cites"),
    ("features", r"feat|attr|\.content"),
    ("labels", r"label|target|class"),
    ("features", r"node|vertices"),
)


def files_of(path: Path) -> dict[str, list[Path]]:
    """The files behind a path, by role: one `graph`, or `edges` with any `features` and `labels`."""
    if path.is_dir():
        return _files_in(path)
    if _is_whole_graph(path):
        return {"graph": [path]}
    if format_of(path) in (".cites", ".content"):
        cites, content = (
            path.with_name(re.sub(r"\.(cites|content)(?=(\.gz)?$)", suffix, path.name))
            for suffix in (".cites", ".content")
        )
        return {"edges": [cites], "features": [content]} if content.exists() else {"edges": [cites]}
    if format_of(path) in (".pt", ".pth", ".pkl", ".pickle", ".gpickle"):
        raise InputError(
            f"{path} is a pickle, and loading it could run code; pass the graph itself from Python"
        )
    return {"edges": [path]}


def _is_whole_graph(path: Path) -> bool:
    return format_of(path) in WHOLE_GRAPH or (
        path.suffix == ".edgelist" and path.with_suffix(".y.pkl").exists()
    )


def _files_in(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if not path.is_file() or path.name.startswith((".", "~")):
            continue
        if _is_whole_graph(path):
            found.setdefault("graph", []).append(path)
        elif format_of(path) in TABLE:
            for role in [role for role, words in ROLES if re.search(words, path.name.lower())][:1]:
                found.setdefault(role, []).append(path)
    found = {role: paths for role, paths in found.items() if (role == "graph") != ("edges" in found)}
    if not found:
        raise InputError(f"{folder} holds no graph file, and no table with 'edge' in its name")
    for role, paths in found.items():
        if len(paths) > 1 and role != "labels":
            names = ", ".join(path.name for path in paths)
            raise InputError(f"{folder} holds several {role} files ({names}); name the files to read instead")
    return found
