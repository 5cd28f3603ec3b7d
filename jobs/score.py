"""`spark-submit jobs/score.py` takes the flags of `woe-spark score`."""

import sys
from pathlib import Path

# Last, so that a checkout works as it is, but --py-files or an installed copy comes first.
sys.path.append(str(Path(__file__).resolve().parents[1]))

from woe_spark.cli import main

if __name__ == "__main__":
    sys.exit(main(["score", *sys.argv[1:]]))
