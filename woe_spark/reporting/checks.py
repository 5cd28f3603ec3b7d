"""Every check: how much it matters, and how the report words it for all the variables that have it."""

from typing import NamedTuple

SEVERITIES = ["high", "medium", "low"]


class Check(NamedTuple):
    severity: str
    warning: str


CHECKS = {
    "leakage": Check("high", "Suspiciously strong. Check that it is known before the outcome."),
    "rule_failed": Check("high", "A binning rule could not hold."),
    "key": Check("high", "Whole numbers that never repeat, as a key's do."),
    "unstable": Check("high", "Neighbouring bins reverse their order in some period."),
    "zigzag": Check("medium", "The risk zigzags from bin to bin."),
    "few_bads": Check("medium", "A bin has very few bad or good rows."),
    "tiny_bin": Check("medium", "A bin is so small that its WOE is uncertain."),
    "trend_cost": Check("medium", "The trend took over half the IV."),
    "suspected_code": Check("medium", "A value looks like a code, but is binned as a number."),
    "duplicate": Check("medium", "The same counts as another variable."),
    "near_duplicate_categories": Check("medium", "Some categories differ only in spelling."),
    "trend_ignored": Check("medium", "A trend was asked for, but the method cannot enforce one."),
    "absent_category": Check("medium", "A given group names a category that training never had."),
    "zero_led": Check("medium", "Digits with leading zeros were taken as categories."),
    "words_as_missing": Check("medium", "Words among the numbers were read as missing."),
    "alike_neighbours": Check("low", "Neighbouring bins may differ only by chance."),
    "pooled": Check("low", "Some categories had too few rows to stand alone, and were pooled."),
    "ungrouped": Check("low", "Categories in no given group share a bin."),
    "no_periods": Check("low", "The bins are not known over time."),
    "collapsed": Check("low", "The minimum share left a single bin."),
    "constant": Check("low", "Constant, so it carries no information."),
}
