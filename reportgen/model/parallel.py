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
_MAX_THREADS = min(os.cpu_count() or 1, 8)
# The processors are already shared out, and more threads would only take memory.
_in_a_thread = contextvars.ContextVar("in_a_thread", default=False)


def thread_map(work: Callable[[Item], Result], items: Sequence[Item], size: int = _WORTH_A_THREAD) -> list[Result]:
    """Results in the order of `items`, whatever the number of threads. `size` counts the numbers in one piece."""
    threads = min(_MAX_THREADS, len(items))
    if threads < 2 or size < _WORTH_A_THREAD or _in_a_thread.get():
        return [work(item) for item in items]
    # NumPy keeps its error state in the context.
    context = contextvars.copy_context()
    context.run(_in_a_thread.set, True)
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), items))
