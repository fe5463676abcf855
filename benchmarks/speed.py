"""Time whole processes, and their peak memory summed over child processes. Needs the `bench` extra.

    python benchmarks/speed.py TABLE... [--rival 'python script.py {table} y {out}'] [-- AUDIT OPTIONS]

Each table is audited for the target `y`, to PDF and HTML, in turn with the rival command if one is given.
"""

import argparse
import contextlib
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil


def seconds(command: list[str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def peak_megabytes(command: list[str], folder: str) -> float:
    """In a run of its own, since watching a process slows it."""
    process, peak = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.01)
    return peak / 1e6


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--rival", help="a command to time in turn; {table} and {out} are filled in")
    parser.add_argument("--runs", type=int, default=5, help="the median of this many is given")
    parser.add_argument("--rival-runs", type=int, help="fewer runs for a slow rival")
    arguments, options = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :] or ["--target", "y"]
    print("| Table | reportgen | Peak memory | Rival | Times faster |\n| --- | --: | --: | --: | --: |")
    for table in arguments.tables:
        ours = [sys.executable, "-m", "reportgen", "audit", str(table.resolve()), *options]
        theirs = [word.format(table=table.resolve(), out="rival") for word in shlex.split(arguments.rival or "")]
        own, rival = [], []
        with tempfile.TemporaryDirectory() as folder:
            memory = peak_megabytes(ours, folder)
            for run in range(arguments.runs):
                own.append(seconds(ours, folder))
                if theirs and run < (arguments.rival_runs or arguments.runs):
                    rival.append(seconds(theirs, folder))
        median = statistics.median(own)
        versus = f"{statistics.median(rival):.1f} s | {statistics.median(rival) / median:.2f}" if rival else " | "
        print(f"| {table.stem} | {median:.2f} s | {memory:,.0f} MB | {versus} |", flush=True)


if __name__ == "__main__":
    main()
