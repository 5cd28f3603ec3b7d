"""Sets of options that ship with the package. Any option that is given overrides them."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "classic": {"classic": True, "n_buckets": 100, "max_bins": 5, "min_share": 0.05},
    "significance": {
        "buckets": "distinct",
        "max_bins": 0,
        "min_share": 0,
        "allow_pure": True,
        "chi2_threshold": 3.841,
        "min_bins": 20,
    },
    "scorecard": {
        "method": "optimal",
        "bin_penalty": 2.0,
        "monotonic": "unimodal",
        "max_bins": 8,
        "min_share": 0.02,
        "min_bads": 5,
    },
}
