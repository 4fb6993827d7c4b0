"""Reads and makes the frames of pandas and Polars. Neither is imported until it is used."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from itertools import compress
from typing import Any, ClassVar

from carmen2.errors import MissingExtraError
from carmen2.files.chunks import TableOptions
from carmen2.files.tables import Rows, TableChunk, table_layout
from carmen2.posts.columns import Layout

_ROWS_PER_CHUNK = 4000


class Source(ABC):
    """A table in memory. Its columns are read by position, since their names may repeat."""

    names: Sequence[Any]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def cells(self, at: int, rows: Any = slice(None)) -> list[Any]:
        """Return a slice or an array of a column's rows as Python values, None where missing."""

    def floats(self, at: int) -> Any:
        """Return a numeric column as an array with NaN where missing, and any other as None."""
        return None

    def factorized(self, at: int, rows: Any) -> tuple[list[Any], Any] | None:
        """Return the distinct cells and each row's among them, if the library can find them."""
        return None


class Frame(Source):
    """A frame of one library, which also makes that library's columns and frames."""

    package: ClassVar[str]

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names = list(frame.columns)

    def __len__(self) -> int:
        return len(self._frame)

    @classmethod
    def library(cls) -> Any:
        try:
            return import_module(cls.package)
        except ModuleNotFoundError as error:
            raise MissingExtraError(
                f"this needs {cls.package}, which is not installed. Run: pip install {cls.package}"
            ) from error

    @classmethod
    @abstractmethod
    def column(cls, cells: Sequence[Any], kind: type) -> Any:
        """Return a column of str, int, float or bool, in which None is missing."""

    @classmethod
    @abstractmethod
    def categorical(cls, column: Any) -> Any:
        """Return a column of text as a categorical one."""

    @classmethod
    @abstractmethod
    def spread(cls, columns: Mapping[str, Any], codes: Any) -> dict[str, Any]:
        """Return the cells of equally long columns at an array of positions."""

    @classmethod
    @abstractmethod
    def of_columns(cls, columns: Mapping[str, Any]) -> Any:
        """Return a frame of such columns."""

    @abstractmethod
    def joined(self, kept: Sequence[int], columns: Mapping[str, Any]) -> Any:
        """Return a new frame with the columns at `kept`, and then `columns`."""


class PandasFrame(Frame):
    package = "pandas"
    # Plain int64 and bool have no missing value, and ids must not turn into floats.
    _TYPES: ClassVar[dict[type, str]] = {int: "Int64", bool: "boolean", float: "float64"}

    def cells(self, at: int, rows: Any = slice(None)) -> list[Any]:
        return _python_values(self._frame.iloc[:, at].iloc[rows])

    def factorized(self, at: int, rows: Any) -> tuple[list[Any], Any] | None:
        column = self._frame.iloc[:, at]
        is_arrow_text = column.dtype.name.startswith("str") and getattr(
            column.dtype, "storage", ""
        ).startswith("pyarrow")
        # pandas takes Python strings to end at their first NUL.
        if not (is_arrow_text or column.dtype.name == "category" or column.dtype.kind in "fiu"):
            return None
        codes, distinct = column.iloc[rows].factorize()
        codes[codes < 0] = len(distinct)
        return [*_python_values(distinct.to_series()), None], codes

    def floats(self, at: int) -> Any:
        column = self._frame.iloc[:, at]
        return column.to_numpy(float, na_value=float("nan")) if column.dtype.kind in "fiu" else None

    @classmethod
    def column(cls, cells: Sequence[Any], kind: type) -> Any:
        pd = cls.library()
        if kind is not str:
            return pd.array(cells, cls._TYPES[kind])
        text = pd.Index([""]).dtype  # this pandas' own type of text
        if getattr(text, "storage", None) == "pyarrow":
            # Rows then share their strings, where Arrow would copy them into every row.
            text = pd.StringDtype("python", text.na_value)
        return pd.array(cells, text)

    @classmethod
    def categorical(cls, column: Any) -> Any:
        return cls.library().Categorical(column)

    @classmethod
    def spread(cls, columns: Mapping[str, Any], codes: Any) -> dict[str, Any]:
        if any(column.dtype.kind == "O" for column in columns.values()):
            codes = codes.astype("intp")  # which pandas would do for each column
        return {name: _taken(column, codes) for name, column in columns.items()}

    @classmethod
    def of_columns(cls, columns: Mapping[str, Any], index: Any = None) -> Any:
        return cls.library().DataFrame(columns, index, copy=False)

    def joined(self, kept: Sequence[int], columns: Mapping[str, Any]) -> Any:
        frame = self._frame
        own = frame.copy(deep=False) if len(kept) == len(self.names) else frame.iloc[:, kept]
        parts = [own, self.of_columns(columns, frame.index)]
        return self.library().concat(parts, axis=1).__finalize__(frame)


def _taken(column: Any, codes: Any) -> Any:
    if column.dtype.kind == "O":
        # No code is negative, but with `allow_fill` pandas copies objects by a faster loop.
        return column.take(codes, allow_fill=True)
    # NumPy reads narrow codes as they are, where pandas would copy them to 8 bytes each.
    if column.dtype.kind == "f":
        return column.to_numpy()[codes]
    filler = column.dtype.type(0)
    numbers = column.to_numpy(filler.dtype, na_value=filler)
    return type(column)(numbers[codes], column.isna()[codes])


def _python_values(column: Any) -> list[Any]:
    cells = column.to_numpy(object, copy=True)
    cells[column.isna().to_numpy()] = None
    found: list[Any] = cells.tolist()
    return found


class PolarsFrame(Frame):
    package = "polars"

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.collect() if is_lazy(frame) else frame)

    def cells(self, at: int, rows: Any = slice(None)) -> list[Any]:
        cells: list[Any] = self._frame.to_series(at)[rows].to_list()
        return cells

    def factorized(self, at: int, rows: Any) -> tuple[list[Any], Any] | None:
        pl, column = self.library(), self._frame.to_series(at)
        if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return None
        texts = column[rows].cast(pl.String)
        distinct = texts.drop_nulls().unique(maintain_order=True)
        codes = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(len(distinct))
        return [*distinct.to_list(), None], codes.to_numpy()

    def floats(self, at: int) -> Any:
        column = self._frame.to_series(at)
        return column.cast(float).to_numpy() if column.dtype.is_numeric() else None

    @classmethod
    def column(cls, cells: Sequence[Any], kind: type) -> Any:
        return cls.library().Series(values=cells, dtype=kind)

    @classmethod
    def categorical(cls, column: Any) -> Any:
        return column.cast(cls.library().Categorical)

    @classmethod
    def spread(cls, columns: Mapping[str, Any], codes: Any) -> dict[str, Any]:
        taken: dict[str, Any] = cls.of_columns(columns)[codes.astype("uint32")].to_dict()
        return taken

    @classmethod
    def of_columns(cls, columns: Mapping[str, Any]) -> Any:
        return cls.library().DataFrame(columns)

    def joined(self, kept: Sequence[int], columns: Mapping[str, Any]) -> Any:
        own = {self.names[at]: self._frame.to_series(at) for at in kept}
        return self.of_columns({**own, **columns})


FRAME_OF_PACKAGE: dict[str, type[Frame]] = {"pandas": PandasFrame, "polars": PolarsFrame}


def package_of(value: object, kinds: Sequence[str] = ("DataFrame", "LazyFrame")) -> str | None:
    """Return "pandas", "polars" or "pyspark" if a value is of one of their classes in `kinds`."""
    for kind in type(value).__mro__:
        package = kind.__module__.partition(".")[0]
        if package in (*FRAME_OF_PACKAGE, "pyspark") and kind.__name__ in kinds:
            return package
    return None


def is_lazy(frame: object) -> bool:
    return package_of(frame, ["LazyFrame"]) is not None


def frame_chunks(frame: Any, options: TableOptions) -> Iterator[TableChunk]:
    """Cut a frame for `scan`. Yield at least one chunk, or raise InputError as for a file."""
    kind = FRAME_OF_PACKAGE.get(package_of(frame) or "")
    if kind is None:
        raise TypeError(f"expected paths or a pandas or Polars frame, not {type(frame).__name__}")
    source, layout = kind(frame), None
    for start in range(0, max(len(source), 1), _ROWS_PER_CHUNK):
        rows = slice(start, start + _ROWS_PER_CHUNK)
        columns = [source.cells(at, rows) for at in range(len(source.names))]
        layout = layout or table_layout(source.names, columns.__getitem__, options)
        yield _FrameChunk(layout, columns)


class _FrameChunk(TableChunk):
    """It holds plain values, since Polars' threads do not survive the fork of a worker."""

    def __init__(self, layout: Layout, columns: list[list[Any]]) -> None:
        super().__init__("the frame", layout)
        self._columns = columns

    def parse(self) -> Rows:
        return _FrameRows(self._columns)


class _FrameRows(Rows):
    def __init__(self, columns: list[list[Any]]) -> None:
        super().__init__()
        self._columns = columns
        self.span = self.tally.lines = self.tally.records = len(columns[0]) if columns else 0

    def column(self, at: int) -> Sequence[Any]:
        return self._columns[at]

    def keep(self, mask: Sequence[bool]) -> None:
        self._columns = [list(compress(column, mask)) for column in self._columns]
