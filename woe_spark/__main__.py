import sys

from woe_spark.cli import main

sys.exit(main())
