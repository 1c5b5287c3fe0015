"""How to read a user's tables. The command line imports this, so it imports nothing heavy."""

import codecs
import os
from dataclasses import dataclass
from typing import Literal

from galgym.errors import InputError, check_choice

SEPARATORS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What settles an ambiguous table.

    Attributes:
        source_column: The edge table's column of first ends. Give any column by name, or by number from 1.
        target_column: The edge table's column of second ends.
        weight_column: The edge table's column of weights, or `none` to leave weights out.
        id_column: The column of node ids in feature and label tables, or `none` if the rows of the feature
            table are nodes 0, 1, 2 and so on.
        label_column: The column of labels, in a label table or in the feature table.
        categorical: Feature columns whose values are categories.
        ignore: Columns of the feature table to leave out.
        raw_features: Keep the feature table's numbers as they are, without standardising them.
        unlabelled: Labels that mean "not known", besides the empty one.
        with_header: Files whose first row names the columns.
        without_header: Files whose first row is data.
        separator: What separates cells, where a file leaves it open: , ; | tab or space.
        decimal: The decimal mark.
        encoding: The encoding of text files.
    """

    source_column: str | None = None
    target_column: str | None = None
    weight_column: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    categorical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    raw_features: bool = False
    unlabelled: tuple[str, ...] | None = None
    with_header: tuple[str, ...] = ()
    without_header: tuple[str, ...] = ()
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        # Python callers may pass numbers, paths, lists, or one value where several are allowed.
        for role in ("source", "target", "weight", "id", "label"):
            if (column := getattr(self, f"{role}_column")) is not None:
                object.__setattr__(self, f"{role}_column", str(column))
        for option in ("categorical", "ignore", "unlabelled", "with_header", "without_header"):
            if (values := getattr(self, option)) is not None:
                several = [values] if isinstance(values, str | int | os.PathLike) else values
                object.__setattr__(self, option, tuple(map(str, several)))
        if self.separator is not None and self.separator not in SEPARATORS.values():
            check_choice("separator", self.separator, SEPARATORS)
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}; try utf-8, utf-16 or cp1252") from None
