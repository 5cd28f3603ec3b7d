"""Sizes past which input is refused or a column is skipped."""

MAX_VARIABLES = 10_000
MAX_CATEGORIES = 10_000
MAX_CLASSES = 20
MAX_SEGMENTS = 500
MAX_BUCKETS = 10_000
MAX_CODES = 100
MAX_SCHEMAS = 64
MAX_CSV_ROW_BYTES = 4 << 20

# Monitoring limits apply to batches and segments of at least this many rows.
LEAST_MONITORED_ROWS = 500
DEFAULT_MAX_UNSEEN = 0.05
