"""`python -m benchmarks [SUITE...]` runs each suite in a process of its own."""

import subprocess
import sys

SUITES = [
    "headline",
    "feeds",
    "chart",
    "features",
    "commands",
    "scale",
    "quality",
    "scorecard",
    "editor",
]

for suite in sys.argv[1:] or SUITES:
    if suite not in SUITES:
        sys.exit(f"unknown suite {suite!r}; choose from {', '.join(SUITES)}")
    subprocess.run([sys.executable, "-c", f"from benchmarks.{suite} import run; run()"], check=True)
