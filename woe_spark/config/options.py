"""Every option, once. Keywords, TOML keys, flags and the reference page come from these."""

import math
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, field_validator

from woe_spark.kernel.limits import MAX_BUCKETS, MAX_CLASSES, MAX_CODES


def _as_list(value: Any) -> Any:
    """Accept one item, or any collection of them, where a list is meant."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | int | float):
        return [value]
    if isinstance(value, list | tuple | set | frozenset | range):
        return [item.tolist() if hasattr(item, "tolist") else item for item in value]
    return value


def _as_value(value: Any) -> Any:
    if not isinstance(value, str | int | float) or value != value:
        raise ValueError("should be a number, text or a boolean, and not null or NaN")
    return value


def _as_member(value: Any) -> Any:
    return None if value is None else _as_value(value)


Listed = BeforeValidator(_as_list)
Values = Annotated[list[Annotated[Any, BeforeValidator(_as_value)]], Listed]
Members = Annotated[list[Annotated[Any, BeforeValidator(_as_member)]], Listed]
Names = Annotated[list[str], Listed]


def _as_codes(value: Any) -> Any:
    """Checked here, because the error of a union would name both of its sides."""
    groups = (
        {k: _as_list(v) for k, v in value.items()}
        if isinstance(value, dict)
        else {"": _as_list(value)}
    )
    if not all(isinstance(name, str) and isinstance(group, list) for name, group in groups.items()):
        raise ValueError("should be a list of codes, or such lists by name")
    codes = [_as_value(code) for group in groups.values() for code in group]
    if len(codes) > MAX_CODES:
        raise ValueError(f"should have at most {MAX_CODES} codes")
    if isinstance(value, dict) and len(set(codes)) < len(codes):
        raise ValueError("should name each code once")
    return groups if isinstance(value, dict) else codes


def option(default: Any, description: str, **rules: Any) -> Any:
    return Field(default, description=description, **rules)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class ReadOptions(_Strict):
    """How a source is read."""

    where: str | None = option(None, "Spark SQL condition; only rows that meet it are read.")
    encoding: str = option(
        "utf-8", "Encoding of a CSV file or of bytes in pandas, such as cp1252 or utf-16."
    )
    sep: str | None = option(
        None, "Separator of a CSV file. Comma, semicolon, tab and bar are found."
    )
    header: bool = option(
        True, "A CSV file has a header. Without one, columns are _c0, _c1 and so on."
    )
    escape: Literal['"', "\\"] = option(
        '"', "What stands before a quote inside a quoted CSV cell. Spark writes a backslash."
    )
    decimal: Literal[".", ","] | None = option(
        None, "Decimal mark, for CSV or text columns such as 1,234 that read both ways."
    )
    engine: Literal["auto", "spark", "local"] = option(
        "auto", "What reads a path. auto is local, with no JVM, unless something points to Spark."
    )
    reader: Literal["auto", "spark", "arrow"] = option(
        "auto", "On Spark, who reads the files. spark makes Spark decode and write every value."
    )

    @field_validator("sep")
    @classmethod
    def _one_character(cls, sep: str | None) -> str | None:
        sep = "\t" if sep in ("\\t", "tab") else sep
        if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n'):
            raise ValueError("should be one ASCII character, or 'tab'")
        return sep

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError("should name a text encoding that Python knows") from None
        return encoding


class DataOptions(_Strict):
    """What is counted, and against which label."""

    target: str | None = option(None, "The label column. Rows with no label are left out.")
    bad: Values | None = option(
        None, "The bad label, or a list. Needed unless the labels are 0/1 or boolean.", min_length=1
    )
    good: Values | None = option(
        None, "The good label, or a list. Rows with any other label are left out.", min_length=1
    )
    multiclass: bool = option(
        False, f"Score up to {MAX_CLASSES} labels in chimerge and tree. Needs bad."
    )
    columns: Names | None = option(None, "The variables to bin. By default, all.", min_length=1)
    exclude: Names = option([], "Columns to leave out.")
    weight: str | None = option(None, "Weight column, never null or negative. Scaled to mean 1.")
    frequency: str | None = option(
        None, "For rows that are already aggregated: the column of how many each stands for."
    )
    period: str | None = option(
        None, "A column of dates or vintages, to follow every bin over time."
    )
    bins: Any = option(
        None, "Take the bins from a model, its folder or another tool, and count only their WOE."
    )
    woe_sign: Literal["good_over_bad", "bad_over_good"] = option(
        "good_over_bad", "Which share is on top in the WOE. IV does not change."
    )


class BinOptions(_Strict):
    """How variables are binned. Each can also be set for one variable."""

    preset: Literal["classic", "significance", "scorecard"] | None = option(
        None, "A set of these options, which any that are given override."
    )
    method: Literal["chimerge", "tree", "optimal", "width", "quantile"] = option(
        "chimerge", "How cuts are chosen."
    )
    max_bins: int = option(
        5,
        "Most regular bins; 0 means no limit. For width and quantile, the number asked for.",
        ge=0,
        le=MAX_BUCKETS,
    )
    min_share: float = option(
        0.05, "Least share of all labelled rows in a regular bin.", ge=0, le=1
    )
    min_bads: int = option(0, "Least bad rows, and least good rows, in a regular bin.", ge=0)
    max_p_value: float | None = option(
        None, "Neighbouring bins must differ at this level.", gt=0, lt=1
    )
    bin_penalty: FiniteFloat | None = option(
        None,
        "optimal goes by twice the log-likelihood, not IV, less this for each bin; doubled on much data.",
        ge=0,
    )
    stable: bool = option(False, "With period: no period reverses the order of neighbouring bins.")
    period_unit: Literal["month", "quarter", "year"] = option("month", "How dates make periods.")
    closed: Literal["right", "left"] = option("right", "Which side of a cut holds the cut itself.")
    buckets: Literal["adaptive", "width", "quantile", "distinct"] = option(
        "adaptive", "The initial buckets of chimerge."
    )
    n_buckets: int = option(100, "How many initial buckets.", ge=2, le=MAX_BUCKETS)
    classic: bool = option(False, "The textbook chi-merge procedure, cut for cut.")
    cap: Annotated[list[FiniteFloat], Listed] | None = option(
        None, "Two quantiles, such as 0.01,0.99, that bound the range of equal-width edges."
    )
    special: Annotated[Values | dict[str, Values], BeforeValidator(_as_codes)] = option(
        [], "Codes kept out of the range, each in a bin of its own; or named groups of them."
    )
    merge_special: bool = option(False, "Special codes take part in merging.")
    missing: Literal["separate", "nearest", "worst", "worst_woe"] = option(
        "separate",
        "Null and NaN: their own bin; that of nearest or worst bad rate; or its WOE alone.",
    )
    criterion: Literal["chi2", "gini", "entropy"] | None = option(
        None, "The score of a merge or split. By default chi2, and entropy for tree."
    )
    chi2_threshold: FiniteFloat | None = option(
        None, "Also merge while the smallest chi-square is below this.", ge=0
    )
    min_bins: int = option(2, "chi2_threshold stops merging at this many bins.", ge=1)
    allow_pure: bool = option(False, "Keep bins with no good or no bad rows.")
    monotonic: (
        Literal["increasing", "decreasing", "auto", "peak", "valley", "unimodal", "none"] | None
    ) = option(
        None, "Shape of the bad rate. auto is the better trend; unimodal turns on strong evidence."
    )
    rare_share: float | None = option(
        None,
        "Pool the categories under this share, and not by evidence. Lists them all.",
        ge=0,
        le=1,
    )
    unseen: Literal["neutral", "worst", "error"] | None = option(
        None, "A new category gets WOE 0, the worst bin or an error, and not other. Lists them all."
    )

    @field_validator("cap")
    @classmethod
    def _two_quantiles(cls, cap: list[float] | None) -> list[float] | None:
        if cap is not None and not (len(cap) == 2 and 0 <= cap[0] < cap[1] <= 1):
            raise ValueError("should be two rising quantiles from 0 to 1, such as [0.01, 0.99]")
        return cap


class GivenBin(_Strict):
    """An interval up to `upper`, some `categories`, or else a bin of codes, missing or unseen values."""

    upper: float | None = None
    categories: Values | None = None
    codes: Values = []
    other: bool = False
    missing: bool = False
    unseen: bool = False
    name: str | None = None
    woe: FiniteFloat | Literal["worst"] | None = None

    @property
    def kind(self) -> str:
        if self.upper is not None:
            return "interval"
        if self.categories is not None or self.other:
            return "category"
        return "special" if self.codes else "missing" if self.missing else "unseen"

    @property
    def values(self) -> list[Any]:
        return [*(self.categories or []), *self.codes]


class CustomOptions(_Strict):
    """Options that make sense for one variable only."""

    cuts: Annotated[list[float], Listed] | None = option(
        None, "Cuts for a number, kept exactly as given.", max_length=MAX_BUCKETS
    )
    round_to: FiniteFloat | None = option(None, "Found cuts are multiples of this.", gt=0)
    groups: list[Members] | None = option(
        None,
        "Lists of categories, with None for missing, kept as given. Any others share one more bin.",
    )
    bins: list[GivenBin] | None = option(
        None, "Every bin in full, as `settings()` writes them.", min_length=1
    )
    type: Literal["number", "category"] | None = option(
        None, "Read the column as numbers or as categories, whatever its own type."
    )
    reason: str | None = option(None, "Its wording as a reason in a scorecard.", min_length=1)
    order: Values | None = option(None, "Categories from low to high; only neighbours merge.")

    @field_validator("cuts")
    @classmethod
    def _rising(cls, cuts: list[float] | None) -> list[float] | None:
        if cuts is None:
            return None
        if sorted(set(cuts)) != cuts or any(map(math.isnan, cuts)):
            raise ValueError("should rise, with no repeats")
        # The ends are always infinite.
        return list(filter(math.isfinite, cuts))

    @field_validator("bins")
    @classmethod
    def _whole(cls, bins: list[GivenBin] | None) -> list[GivenBin] | None:
        if bins is None:
            return None
        kinds, uppers = (
            [given.kind for given in bins],
            [b.upper for b in bins if b.upper is not None],
        )
        if uppers and (
            sorted(set(uppers)) != uppers or uppers[-1] != math.inf or -math.inf in uppers
        ):
            raise ValueError("should have upper bounds that rise to inf")
        if uppers and (
            {"category", "unseen"} & set(kinds)
            or kinds[kinds.index("interval") :][: len(uppers)] != ["interval"] * len(uppers)
        ):
            raise ValueError("should have its intervals together, with no categories or unseen bin")
        if (
            any(given.unseen != (given.kind == "unseen") for given in bins)
            or "unseen" in kinds[:-1]
        ):
            raise ValueError("should have no empty bin, and any unseen bin last and on its own")
        if sum(given.other or given.unseen for given in bins) > 1:
            raise ValueError("should have at most one bin with other or unseen")
        return bins

    @field_validator("groups")
    @classmethod
    def _no_empty_group(cls, groups: list[list[Any]] | None) -> list[list[Any]] | None:
        if groups is not None and not (groups and all(groups)):
            raise ValueError("should be lists of at least one category each")
        return groups


class VariableOptions(CustomOptions, BinOptions):
    """The options of one variable."""


class Options(ReadOptions, BinOptions, DataOptions):
    """Everything that `fit` and `count` take."""

    variables: dict[str, VariableOptions] = option({}, "Options for single variables, by name.")


class Limits(_Strict):
    """What variables are held to, in `breaches` and `select`. None is no limit."""

    max_psi: float | None = Field(None, ge=0)
    max_unseen: float | None = Field(None, ge=0)
    min_iv: FiniteFloat | None = None
    max_corr: float | None = Field(None, ge=0, le=1)


def recorded(options: Options) -> dict[str, Any]:
    """What a model or its counts keep: the options that were set, less those that change no result."""
    values = sorted(given(options).items())
    return {
        key: value
        for key, value in values
        if key not in ("engine", "reader", "bins") and value != {}
    }


def given(options: BaseModel) -> dict[str, Any]:
    """The options that were set, as plain data."""
    return options.model_dump(exclude_unset=True)
