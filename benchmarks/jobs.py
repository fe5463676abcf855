"""What each of many small jobs costs, against a lone `reportgen audit`: python benchmarks/jobs.py [JOBS]"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS, PREDICTORS = 500, 8


def write_table(path: Path, random: np.random.Generator) -> None:
    frame = pd.DataFrame(random.normal(size=(ROWS, PREDICTORS))).add_prefix("x")
    frame.assign(y=frame.sum(axis=1) + random.normal(size=ROWS)).round(4).to_csv(path, index=False)


def seconds(folder: Path, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "reportgen", *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main(count: int) -> None:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        jobs = "".join(f'[jobs.job{n}]\ndata = "{n}.csv"\ntarget = "y"\n' for n in range(count))
        (folder / "jobs.toml").write_text(jobs, encoding="utf-8")
        for night in ("first night", "later night"):
            for n in range(count):
                write_table(folder / f"{n}.csv", random)
            lone = statistics.median(seconds(folder, "audit", "0.csv", "--target", "y") for _ in range(3))
            each = seconds(folder, "run", "jobs.toml") / count
            print(f"{night}: lone audit {lone:.2f} s; each of {count} jobs {each:.2f} s; ratio {each / lone:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
