"""Parquet files as sources of cells, read a batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from burnaby.errors import InputError
from burnaby.io.files import File
from burnaby.io.table import Chunk, RawTable, chunk_rows, decoded, uniform

_BUFFER_BYTES = 65_536  # for each column; without a buffer, Arrow loads whole row groups


def open_parquet(file: File) -> RawTable:
    """Open a file. An index written by pandas comes first, as the row names."""
    with _opened(file) as reader:
        schema, n_rows = reader.schema_arrow, reader.metadata.num_rows
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    stored = schema.names
    order = sorted(range(len(stored)), key=lambda j: stored[j] not in index)
    names = ["" if stored[j].startswith("__index_level_") else stored[j] for j in order]

    counted = _range_index(index, n_rows)
    if counted is not None:
        names.insert(0, "" if counted.name is None or counted.name in names else str(counted.name))

    def chunks() -> Iterator[Chunk]:
        done = 0
        with _opened(file) as reader:
            for batch in reader.iter_batches(chunk_rows(len(names)), use_threads=False):
                rows = np.arange(done + 1, done + len(batch) + 1, dtype=np.int64)
                done += len(batch)
                columns = [decoded(uniform(batch.column(j))) for j in order]
                if counted is not None:
                    columns.insert(0, pa.array(counted.start + counted.step * (rows - 1)))
                yield Chunk(columns, rows, done / n_rows)

    return RawTable(names, chunks, counted is not None or any(name in index for name in stored))


def _range_index(index: Sequence[object], n_rows: int) -> pd.RangeIndex | None:
    """pandas stores only the ends of a range. As in a frame, a plain 0, 1, 2, ... names nothing."""
    for entry in index:
        if isinstance(entry, dict) and entry.get("kind") == "range":
            found = pd.RangeIndex(entry["start"], entry["stop"], entry["step"], name=entry["name"])
            is_plain = found.name is None and found.equals(pd.RangeIndex(n_rows))
            if len(found) == n_rows and not is_plain:  # another program may have cut rows since
                return found
    return None


@contextmanager
def _opened(file: File) -> Iterator[pq.ParquetFile]:
    with file.open() as raw:
        try:
            yield pq.ParquetFile(raw, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            cause = f"{file} is a damaged or incomplete Parquet file ({str(error).strip()})."
            raise InputError(cause, "Write or copy it again.") from None
