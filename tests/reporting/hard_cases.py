"""Rows that are hard to lay out: long and non-Latin names, 20 bins, long cuts and 24 months."""

import numpy as np
import pandas as pd

import woe_spark as ws

TARGET = "DEFAULTED_WITHIN_TWELVE_MONTHS_OF_THE_FIRST_DRAWDOWN"
LONG = "months_since_the_most_recent_delinquency_on_any_revolving_account_" * 2 + "max"
JAPANESE = "申込者の勤務先の業種区分「直近の信用情報機関への照会時点」"
UPPER = "EMPLOYMENT STATUS WHEN THE WARRANTY WAS WITHDRAWN"
INDUSTRIES = [
    "情報通信業および関連サービス業",
    "医療・福祉",
    "宿泊業、飲食サービス業",
    "ЖИЛИЩНО-КОММУНАЛЬНОЕ ХОЗЯЙСТВО",
    "الخدمات المالية والتأمين",
    "製造業",
]
STATUSES = ["WWWWMMMMWWWWMMMM" * 5, "MANAGEMENT WORKER", "UNEMPLOYED", "HOMEMAKER", "WAGE WORKER"]
TOWNS = [f"town {number}" for number in range(60)]


def hard_rows(seed, drift=False, size=12_000):
    random = np.random.default_rng(seed)
    month, scores = np.arange(size) % 24, random.normal(size=(4, size))
    industry, status, town = (
        random.integers(0, len(v), size) for v in (INDUSTRIES, STATUSES, TOWNS)
    )
    risk = -1.5 + 0.5 * scores.sum(0) + 0.2 * (industry - status) + 0.5 * (town >= 30)
    shift = drift * (month == 22)
    return pd.DataFrame(
        {
            "month": pd.date_range("2024-01-01", periods=24, freq="MS")[month],
            LONG: (scores[0] + 2 * shift) * 1234567.891,
            "age": (45 + 10 * (scores[1] + shift)).round(),
            "tiny": np.where(random.random(size) < 0.1, np.nan, scores[2] * 1e-7),
            "LIMIT_BAL": (scores[3] * 100_000 + 500_000).round(-4),
            JAPANESE: np.array(INDUSTRIES)[industry],
            UPPER: np.array(STATUSES)[status],
            "town": np.array(TOWNS)[town],
            TARGET: (random.random(size) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )


def hard_model():
    variables = {
        LONG: {"method": "quantile", "max_bins": 20},
        "LIMIT_BAL": {"method": "tree", "max_bins": 6},
        JAPANESE: {"groups": [[name] for name in INDUSTRIES]},
        UPPER: {"groups": [[name] for name in STATUSES]},
        "town": {"groups": [TOWNS[:30], TOWNS[30:]]},
    }
    rows = hard_rows(0)
    model = ws.fit(rows, TARGET, period="month", variables=variables)
    return model.adjust(
        "tiny", cuts=[-1.2345678901234567e-07, 1e-09, 1.25e-07], reason=JAPANESE, data=rows
    )
