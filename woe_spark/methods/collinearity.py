"""How far WOE columns repeat each other."""

from collections.abc import Sequence

import numpy as np

from woe_spark.kernel.columns.values import Floats

COLLINEAR_VIF = 1e8
_ROUNDING = 1e-12  # a variance under this share of the mean square is only rounding


def correlations(products: Floats) -> Floats:
    """From X'WX, where the first column of X is ones. A constant column has NaN."""
    means, squares = products[0, 1:] / products[0, 0], products[1:, 1:] / products[0, 0]
    covariance = squares - np.outer(means, means)
    varies = covariance.diagonal() > _ROUNDING * squares.diagonal()
    spread = np.sqrt(np.where(varies, covariance.diagonal(), np.nan))
    matrix = (covariance / np.outer(spread, spread)).clip(-1, 1)
    np.fill_diagonal(matrix, np.where(varies, 1, np.nan))
    return matrix


class Collinearity:
    def __init__(self, names: Sequence[str], products: Floats) -> None:
        self._place, self._matrix = {n: i for i, n in enumerate(names)}, correlations(products)

    def is_constant(self, name: str) -> bool:
        return bool(np.isnan(self._between([name], [name]).item()))

    def vifs(self, members: Sequence[str]) -> Floats:
        return (
            np.linalg.pinv(self._between(members, members), hermitian=True).diagonal().astype(float)
        )

    def vifs_with(self, members: Sequence[str], others: Sequence[str]) -> Floats:
        """A column for each of `others`: the VIF of each member once it is added, then its own."""
        inverse, across = (
            np.linalg.inv(self._between(members, members)),
            self._between(members, others),
        )
        slopes = inverse @ across
        own = 1 / np.maximum(1 - (across * slopes).sum(0), 1e-16)
        return np.vstack([inverse.diagonal()[:, None] + slopes**2 * own, own])

    def closest(self, name: str, members: Sequence[str]) -> str:
        return members[int(np.abs(self._between([name], members)).argmax())]

    def independent(self, names: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        """Those that add something to the ones before them, and why each other does not."""
        kept, reasons = list[str](), {}
        factor = np.zeros((len(names), len(names)))  # Cholesky's, a line for each that is kept
        for index, name in enumerate(names):
            rest = (
                self._between([name], names)[0] - factor[: len(kept), index] @ factor[: len(kept)]
            )
            if self.is_constant(name):
                reasons[name] = "its WOE is constant"
            elif rest[index] * COLLINEAR_VIF < 1:
                reasons[name] = f"collinear with {self.closest(name, kept)}"
            else:
                factor[len(kept)] = np.nan_to_num(rest) / np.sqrt(rest[index])
                kept.append(name)
        return kept, reasons

    def _between(self, lines: Sequence[str], columns: Sequence[str]) -> Floats:
        places = (
            np.array([self._place[name] for name in names], int) for names in (lines, columns)
        )
        return self._matrix[np.ix_(*places)]
