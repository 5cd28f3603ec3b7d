"""What the counts by score say of a card: ranking, bands, cut-offs and drift."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.kernel.aggregates.scores import ScoreCounts
from woe_spark.kernel.columns.values import Floats, Value
from woe_spark.methods import score_stats, stats
from woe_spark.model import monitoring
from woe_spark.model.card.state import CardState

_ROWS, _WEIGHT, _SQUARES = range(3)


@dataclass(frozen=True, eq=False)
class Sample:
    """By rows, weight and squared weight, and last by score. `labelled` has good and bad between."""

    labelled: Floats
    every: Floats

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(self.labelled + other.labelled, self.every + other.every)

    @classmethod
    def each_of(
        cls, counts: ScoreCounts, bad_classes: Sequence[bool], weighted: bool = False
    ) -> list["Sample"]:
        """One for each segment, at a mean weight of 1. With `weighted`, the last class lacks weights."""
        table, is_bad = counts.table.copy(), np.array(bad_classes, bool)
        weighed = table[:, :, :-1] if weighted else table
        scale = weighed[_ROWS].sum() / (weighed[_WEIGHT].sum() or 1)
        table *= np.array([1, scale, scale**2])[:, None, None, None]
        if weighted:
            table[:, :, -1] = table[_ROWS, :, -1]
        classes = table[:, :, : len(is_bad)]
        sides = np.stack([classes[:, :, ~is_bad].sum(2), classes[:, :, is_bad].sum(2)], axis=2)
        return [
            cls(sides[:, index], table[:, index].sum(1)) for index in range(len(counts.segments))
        ]

    @classmethod
    def of_development(cls, state: CardState) -> "Sample":
        possible = state.scoring.possible
        labelled = np.zeros((3, 2, len(possible)))
        labelled[..., np.array(state.development.scores) - possible[0]] = state.development.table
        return cls(labelled, labelled.sum(1))


class ScoreTables:
    """`segments` names each of the `samples`, unless there is only the one of all rows."""

    def __init__(
        self,
        state: CardState,
        samples: Sequence[Sample],
        segments: Sequence[Value] | None = None,
        shift: float = 0,
    ) -> None:
        self._samples, self._segments = samples, segments
        self._whole = sum(samples[1:], samples[0])
        self._scores = state.scoring.possible
        self._pd = state.scoring.pd(self._scores + shift * state.scoring.factor)
        trained = Sample.of_development(state).every
        self._starts = score_stats.band_starts(trained[_WEIGHT])
        self._train_share = self._by_band(trained[_WEIGHT]) / trained[_WEIGHT].sum()
        self._train_rows = int(trained[_ROWS].sum())

    @classmethod
    def of_development(cls, state: CardState) -> "ScoreTables":
        """These rows are expected to have their own bad rate, whatever `bad_rate` says."""
        return cls(state, [Sample.of_development(state)], shift=state.development.shift)

    def summary(self, overall: bool = False) -> pd.DataFrame:
        """A row for each segment; with `overall`, for all of them together."""
        return self.judged(overall).drop(columns="real_psi")

    def bands(self, overall: bool = False) -> pd.DataFrame:
        """Gains and calibration, on the bands of the development rows, from the lowest scores up."""
        return self._for_each(self._bands, overall)

    def cutoffs(self) -> pd.DataFrame:
        """At each score that occurs: what approving it and all higher ones gives."""
        whole = self._whole
        good, bad, every = (
            np.cumsum(w[::-1])[::-1] for w in (*whole.labelled[_WEIGHT], whole.every[_WEIGHT])
        )
        columns = {
            "score": self._scores,
            "approval_rate": stats.ratio(every, every[0]),
            "bad_rate": stats.ratio(bad, good + bad),
            "good_share": stats.ratio(good, good[0]),
            "bad_share": stats.ratio(bad, bad[0]),
        }
        return pd.DataFrame(columns)[whole.every[_ROWS] > 0].reset_index(drop=True)

    def judged(self, overall: bool) -> pd.DataFrame:
        """The summary, with the PSI as the monitoring rule sees it: 0 where chance explains it."""
        return self._for_each(self._summary, overall)

    def _for_each(self, measure: Any, overall: bool) -> pd.DataFrame:
        if overall or self._segments is None:
            return pd.DataFrame(measure(self._whole))
        parts = [pd.DataFrame(measure(sample)) for sample in self._samples]
        frame = pd.concat(parts, ignore_index=True)
        frame.insert(
            0, "segment", pd.Series(np.repeat(np.array(self._segments, object), len(parts[0])))
        )
        return frame

    def _summary(self, sample: Sample) -> dict[str, Any]:
        good, bad = sample.labelled[_WEIGHT]
        every, runs = sample.every[_WEIGHT], stats.Runs(np.array([len(self._starts)]))
        share = stats.ratio(self._by_band(every), every.sum())
        psi, worth = (
            stats.psi(runs, share, self._train_share),
            _effective(sample.every.sum(-1, keepdims=True)),
        )
        tests = 1 + len(self._segments or ())
        is_real = monitoring.is_beyond_chance(
            runs, share, worth, self._train_share, self._train_rows, tests
        )
        return {
            "rows": int(sample.every[_ROWS].sum()),
            "bad_rate": float(stats.ratio(bad.sum(), good.sum() + bad.sum())),
            **score_stats.ranking(good, bad, *_effective(sample.labelled.sum(-1)))._asdict(),
            "psi": psi,
            "real_psi": np.where(is_real, psi, 0),
            "mean_score": float(stats.ratio(every @ self._scores, every.sum())),
            "mean_pd": float(stats.ratio(every @ self._pd, every.sum())),
        }

    def _bands(self, sample: Sample) -> dict[str, Any]:
        every, sides = self._by_band(sample.every), self._by_band(sample.labelled)
        good, bad = sides[_WEIGHT]
        expected = self._by_band(sample.labelled[_WEIGHT].sum(0) * self._pd)
        rate, expected_rate = stats.ratio(bad, good + bad), stats.ratio(expected, good + bad)
        tested = zip(np.nan_to_num(rate), _effective(sides.sum(1)), expected_rate)
        return {
            "band": np.arange(1, len(good) + 1),
            "lowest": self._scores[self._starts],
            "highest": self._scores[np.append(self._starts[1:], 0) - 1],
            "rows": every[_ROWS].astype(np.int64),
            "share": stats.ratio(every[_WEIGHT], every[_WEIGHT].sum()),
            "train_share": self._train_share,
            "good": good,
            "bad": bad,
            "expected_bad": expected,
            "bad_rate": rate,
            "expected_rate": expected_rate,
            "p_value": [
                score_stats.binomial_test(round(found * n), round(n), chance)
                for found, n, chance in tested
            ],
            "cumulative_share": stats.ratio(np.cumsum(good + bad), (good + bad).sum()),
            "cumulative_bad_share": stats.ratio(np.cumsum(bad), bad.sum()),
            "lift": stats.ratio(rate * (good + bad).sum(), bad.sum()),
        }

    def _by_band(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=-1)


def _effective(sums: Floats) -> Floats:
    """How many rows uneven weights are worth, by Kish's formula."""
    return np.nan_to_num(stats.ratio(sums[_WEIGHT] ** 2, sums[_SQUARES]))
