"""Each in a process of its own, where no other test has imported or changed anything."""

import re

from tests.render.sample import run_python


def test_the_first_use_of_each_entry_point_leaves_no_warning_filter(tmp_path):
    run = run_python(
        """
        import sys, warnings
        before = list(warnings.filters)
        import reportgen

        reportgen.load("tests/stored/schema-1-linear.json").table("fit", "coefficients")
        audit = reportgen.audit("examples/houses.csv", "price")
        audit.figure("normality")
        audit.save(sys.argv[1] + "/a.zip", sys.argv[1] + "/a.docx")
        audit._repr_html_()
        reportgen.audit_by
        assert warnings.filters == before, warnings.filters
        """,
        tmp_path,
    )
    assert (run.stdout, run.stderr) == ("", "")


def test_audits_on_four_threads_leave_warnings_blas_and_matplotlib_as_they_were(tmp_path):
    run = run_python(
        """
        import sys, warnings
        from concurrent.futures import ThreadPoolExecutor
        import matplotlib, scipy.linalg, threadpoolctl
        import reportgen
        from tests.tables import linear

        def state():
            blas = [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
            return list(warnings.filters), dict(matplotlib.rcParams.copy()), blas, sys.stdout

        def work(number):
            audit = reportgen.audit(linear(), "y", folds=3)
            audit.figure("normality")
            audit.save(f"{sys.argv[1]}/{number}.html", *[f"{sys.argv[1]}/{number}.pdf"] * (number < 2))

        matplotlib.rcParams["font.size"] = 30
        before = state()
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(8)))
            assert state() == before
        warnings.warn("the caller's own")
        """,
        tmp_path,
        OPENBLAS_NUM_THREADS="2",
    )
    assert (run.stdout, run.stderr.count("Warning")) == ("", 1)
    assert "the caller's own" in run.stderr
    pictures = [re.findall('data:image/png[^"]*', path.read_text(encoding="utf-8")) for path in tmp_path.glob("*.html")]
    assert pictures[0]
    assert pictures == [pictures[0]] * 8


def test_limits_last_until_the_last_thread_leaves_and_the_callers_warnings_show_meanwhile():
    run = run_python(
        """
        import warnings
        from concurrent.futures import ThreadPoolExecutor
        from contextlib import ExitStack
        import numpy as np, threadpoolctl
        from reportgen.global_state import quiet_libraries, single_threaded_blas

        def blas():
            return {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

        before, threads = blas(), [(ThreadPoolExecutor(1), ExitStack()) for _ in range(2)]
        for thread, stack in threads:
            for context in (quiet_libraries(), single_threaded_blas()):
                thread.submit(stack.enter_context, context).result()
        for thread, stack in threads:
            assert thread.submit(blas).result() == {1}
            warnings.warn_explicit("a library's", UserWarning, "x.py", 1, module="scipy.stats")
            warnings.warn_explicit("the caller's", UserWarning, "x.py", 1, module="scipy_tools")
            thread.submit(stack.close).result()
        assert blas() == before
        """,
        OPENBLAS_NUM_THREADS="2",
    )
    assert run.stderr.splitlines() == ["x.py:1: UserWarning: the caller's"] * 2
