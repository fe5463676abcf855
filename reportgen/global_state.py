"""Process-wide settings that our work needs for a while, and that the calling program must get back.

`catch_warnings` and `threadpool_limits` put back what they found, which among threads may be another's setting. So
threads share one of each: the first in enters it, and the last out leaves it.
"""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

# A library blames either itself or its caller, which is reportgen.
_QUIET_PACKAGES = (
    "reportgen", "charset_normalizer", "clevercsv", "docx", "fontTools", "formulaic", "joblib", "matplotlib", "numpy",
    "pandas", "PIL", "pyarrow", "pyreadstat", "scipy", "sklearn", "statsmodels", "threadpoolctl", "weasyprint",
)  # fmt: skip


class _SharedContext:
    """A context that stays entered for as long as any thread is inside."""

    def __init__(self, context: Callable[[], AbstractContextManager[None]]) -> None:
        self._context = context
        self._lock, self._entered, self._inside = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if self._inside == 0:
                self._entered.enter_context(self._context())
            self._inside += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._inside -= 1
            if self._inside == 0:
                self._entered.close()


@contextmanager
def _filters_restored() -> Iterator[None]:
    with warnings.catch_warnings():
        filters, before = warnings.filters, list(warnings.filters)
        try:
            yield
        finally:
            # A `catch_warnings` of the caller's, entered meanwhile on another thread, will put this list back.
            filters[:] = before  # type: ignore[index]


@contextmanager
def _thread_pools_limited() -> Iterator[None]:
    """On a thread of its own, since threadpoolctl lets only the thread that set a shared pool's limit lift it."""
    from threadpoolctl import ThreadpoolController

    pools, limited, released = ThreadpoolController(), threading.Event(), threading.Event()

    def hold() -> None:
        try:
            with pools.limit(limits=1):
                limited.set()
                released.wait()
        finally:
            limited.set()

    holder = threading.Thread(target=hold, daemon=True)
    try:
        holder.start()
        limited.wait()
        yield
    finally:
        released.set()
        holder.join()


_shared_filters = _SharedContext(_filters_restored)
_shared_thread_limits = _SharedContext(_thread_pools_limited)


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Silence the libraries that we call, and afterwards undo any warning filter that they or their imports added."""
    with _shared_filters:
        # At every entry, to go in front of the filters that imports have added since the first.
        warnings.filterwarnings("ignore", module=rf"({'|'.join(_QUIET_PACKAGES)})(\.|$)")
        yield


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread."""
    from threadpoolctl import threadpool_limits

    # Some libraries have one limit for the process, and others one for each thread.
    with _shared_thread_limits, threadpool_limits(1):
        yield
