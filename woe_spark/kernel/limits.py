"""Sizes past which input is refused or a column is skipped, and the monitoring defaults."""

MAX_VARIABLES = 10_000
MAX_CORRELATED = 2000
MAX_CATEGORIES = 10_000
MAX_CATEGORY_BYTES = 1000
MAX_CLASSES = 20
MAX_SEGMENTS = 500
MAX_BUCKETS = 10_000
MAX_CODES = 100
MAX_SCHEMAS = 64
MAX_CSV_ROW_BYTES = 4 << 20
# Past these, the products in a chi-square would leave the range of a double.
MAX_WEIGHT, MIN_TOTAL_WEIGHT = 1e100, 1e-100
MAX_FREQUENCY = 10**12

DEFAULT_MAX_PSI, DEFAULT_MAX_UNSEEN = 0.25, 0.05
PSI_WATCH = 0.1
