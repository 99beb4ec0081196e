"""Parquet files as sources of cells, read a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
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

    def chunks() -> Iterator[Chunk]:
        done = 0
        with _opened(file) as reader:
            for batch in reader.iter_batches(chunk_rows(len(names)), use_threads=False):
                rows = np.arange(done + 1, done + len(batch) + 1, dtype=np.int64)
                done += len(batch)
                yield Chunk([decoded(uniform(batch.column(j))) for j in order], rows, done / n_rows)

    return RawTable(names, chunks, has_row_names=any(name in index for name in stored))


@contextmanager
def _opened(file: File) -> Iterator[pq.ParquetFile]:
    with file.open() as raw:
        try:
            yield pq.ParquetFile(raw, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            cause = f"{file} is a damaged or incomplete Parquet file ({str(error).strip()})."
            raise InputError(cause, "Write or copy it again.") from None
