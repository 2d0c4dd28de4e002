"""A parallel map with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], thread_count: int, *, unit: str, scale: int = 1
) -> Iterator[Result]:
    """Yield `function(item)` in input order. On a terminal, a progress bar counts `scale` units per item."""
    executor = ThreadPoolExecutor(thread_count)
    try:
        yield from tqdm(
            executor.map(function, items),
            total=len(items),
            unit=unit,
            unit_scale=scale > 1 and scale,
            disable=None,
            delay=0.5,
        )
    finally:
        executor.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the queued items
