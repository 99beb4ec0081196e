"""The specimens: their rows, their checks and their moments, in memory, streamed or on Dask."""
