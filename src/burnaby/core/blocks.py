"""Work through rows in cache-sized blocks, with one single-threaded BLAS call per core."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from burnaby.core.arrays import Ints
from burnaby.core.cores import share

BLOCK_CELLS = 1 << 17  # a megabyte, so that a block and its temporaries stay in cache


def block_rows(width: int) -> int:
    """Rows per block. Wide rows need a floor, or BLAS has too little to do in each call."""
    return max(BLOCK_CELLS // max(width, 1), 512)


def in_blocks(index: Ints, step: int) -> list[Ints]:
    """Consecutive pieces of at most `step` places."""
    return [index[start : start + step] for start in range(0, len(index), step)]


def share_blocks[T](work: Callable[[Iterator[slice]], T], n: int, step: int) -> list[T]:
    """Call `work` once per core, on that core's run of consecutive blocks of `step` rows."""
    blocks = [slice(start, min(start + step, n)) for start in range(0, n, step)]
    return [work(iter(blocks))] if len(blocks) < 4 else share(work, blocks)


def map_blocks[T](work: Callable[[slice], T], n: int, step: int) -> list[T]:
    """Call `work` on every block of `step` rows, and return the results in order."""
    runs = share_blocks(lambda blocks: [work(block) for block in blocks], n, step)
    return [result for run in runs for result in run]


def ahead[T](items: Iterable[T]) -> Iterator[T]:
    """The same items, each one made in another thread while the one before is in use."""
    remaining = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(remaining, None))
        while (item := coming.result()) is not None:
            coming = pool.submit(lambda: next(remaining, None))
            yield item
