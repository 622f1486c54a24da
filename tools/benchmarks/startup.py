"""Times `import isalab` plus a first table against `import pandas`, as whole processes.

python -m tools.benchmarks.startup
"""

import os
import statistics
import subprocess
import sys
import time

ROUNDS = 41
PEER = "import pandas"
SCRIPTS = [
    PEER,
    *(f"import isalab; isalab.{table}()" for table in ("targets", "capabilities", "formats", "peaks")),
]


def seconds(script: str) -> float:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)
    return time.perf_counter() - start


def main() -> None:
    # Interleaved, so that drift hits all alike. The first round only warms the caches.
    rounds = [[seconds(script) for script in SCRIPTS] for _ in range(ROUNDS + 1)][1:]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for script, median in zip(SCRIPTS, medians, strict=True):
        print(f"{script:42} {median * 1000:5.0f} ms  {median / medians[0]:.2f} × pandas")


if __name__ == "__main__":
    main()
