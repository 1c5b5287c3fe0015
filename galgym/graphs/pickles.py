"""Reading pickled data without running code from the file."""

import pickle
from collections import OrderedDict, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from galgym.graphs.failures import reading
from galgym.graphs.sizes import check_file


def _latin1(text: str, _encoding: str) -> bytes:
    """How Python 3 writes bytes in protocols 0 to 2."""
    return text.encode("latin1")


def _plain_dtype(code: str, *_flags: object) -> np.dtype:
    """Arrays of objects hold pointers, which a file must not get to set."""
    dtype = np.dtype(code, copy=True)
    if dtype.kind not in "biufSU":
        raise pickle.UnpicklingError(f"it holds an array of {dtype}, not of numbers or text")
    return dtype


def _empty_array(*_arguments: object) -> np.ndarray:
    """What the pickle's next step fills."""
    return np.empty(0)


_ARRAY_PARTS = {
    "ndarray": None,  # only ever an argument of _reconstruct
    "dtype": _plain_dtype,
    "_reconstruct": _empty_array,
    "_frombuffer": np.empty(0).__reduce_ex__(5)[0],
    "scalar": np.int64(0).__reduce__()[0],
}
_SPARSE = [f"{layout}_{kind}" for layout in ("csr", "csc") for kind in ("matrix", "array")]
_CONTAINERS = {kind.__name__: kind for kind in (list, tuple, dict, set, frozenset)}

# By top-level package and name, because NumPy and SciPy have moved these between their modules.
ADMITTED: dict[str, dict[str, Any]] = {
    "numpy": _ARRAY_PARTS,
    "scipy": {name: getattr(sparse, name) for name in _SPARSE},
    "collections": {"defaultdict": defaultdict, "OrderedDict": OrderedDict},
    "builtins": _CONTAINERS,
    "__builtin__": _CONTAINERS,
    "_codecs": {"encode": _latin1},
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        admitted = ADMITTED.get(module.partition(".")[0], {})
        if name not in admitted:
            raise pickle.UnpicklingError(
                f"it asks for {module}.{name}, but only arrays, sparse matrices and containers are loaded"
            )
        return admitted[name]


def load_pickle(path: Path) -> Any:
    """Unpickle arrays, sparse matrices and plain containers, from Python 2 or 3. Refuse all else."""
    with reading(path), path.open("rb") as file:
        check_file(path, 2)
        content = _DataUnpickler(file, encoding="latin1").load()
        if sparse.issparse(content):
            content.check_format()  # SciPy's compiled code trusts the indices
        return content
