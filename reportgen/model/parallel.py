"""Threads for work that NumPy and scikit-learn do outside the interpreter's lock."""

import contextvars
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# With fewer numbers than this in each piece of work, threads only queue for the lock.
_WORTH_A_THREAD = 40_000
_MAX_THREADS = 8


def thread_map(work: Callable[[Item], Result], items: Sequence[Item], size: int = _WORTH_A_THREAD) -> list[Result]:
    """Results in the order of `items`, whatever the number of threads. `size` counts the numbers in one piece."""
    threads = min(os.cpu_count() or 1, _MAX_THREADS, len(items))
    if threads < 2 or size < _WORTH_A_THREAD:
        return [work(item) for item in items]
    # NumPy keeps its error state in the context.
    context = contextvars.copy_context()
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), items))
