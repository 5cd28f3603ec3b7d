"""The flags. Those for options are generated from the options' one declaration."""

import argparse
import re
from collections.abc import Mapping
from typing import Any, NoReturn

from pydantic import BaseModel

from woe_spark.config.card import CardOptions
from woe_spark.config.describing import choices_of
from woe_spark.config.options import BinOptions, DataOptions, Options, ReadOptions
from woe_spark.kernel.errors import InputError, refuse, unknown
from woe_spark.kernel.limits import DEFAULT_MAX_PSI, DEFAULT_MAX_UNSEEN
from woe_spark.version import __version__


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        # So that `--special -2,-1` is a value, not an unknown flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")
        self.set_defaults(flags=self._option_string_actions)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    arguments, extra = _parser().parse_known_args(argv)
    flags = [word.partition("=")[0] for word in extra if word.startswith("--")]
    refuse(
        [unknown("flag", flag, arguments.flags) for flag in flags]
        or [f"unexpected {w!r}" for w in extra]
    )
    return arguments


def option_values(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that were given as flags."""
    known = Options.model_fields | CardOptions.model_fields
    return {name: value for name, value in vars(arguments).items() if name in known}


def _parser() -> _Parser:
    parser = _Parser(
        prog="woe-spark",
        description="Exact supervised binning, WOE and IV on Spark.",
        epilog="Exit codes: 0 done, 1 failed, 2 bad settings or input, 3 a monitoring limit was breached.",
    )
    parser.add_argument("--version", action="version", version=f"woe-spark {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=summary, description=summary)
        made.add_argument(
            "--verbose", action="store_true", help="Show Spark's log and stack traces."
        )
        return made

    demo = command(
        "demo",
        "Make synthetic loans, then bin them, build a card, evaluate it and score on local Spark.",
    )
    demo.add_argument(
        "--output", default="woe-demo", metavar="DIR", help="Where to write. Default: woe-demo."
    )

    fit = command("fit", "Bin every variable, and write the model, its tables and a report.")
    _source(fit).add_argument(
        "--counts", type=_items, metavar="DIR,DIR", help="Saved counts to add up and bin."
    )
    fit.add_argument("--config", metavar="FILE", help="TOML settings. Flags override them.")
    _options(fit.add_argument_group("label and variables"), DataOptions)
    _options(fit.add_argument_group("binning"), BinOptions)

    card = command(
        "scorecard", "Select variables, fit a regression, and write a card and its report."
    )
    _source(card)
    card.add_argument(
        "--model",
        metavar="DIR",
        help="Approved bins. Without them, every variable is binned first.",
    )
    card.add_argument("--config", metavar="FILE", help="TOML settings. Flags override them.")
    _options(card.add_argument_group("scorecard"), CardOptions)
    _options(card.add_argument_group("label and variables"), DataOptions)
    _options(card.add_argument_group("binning, by default with --preset scorecard"), BinOptions)

    score = command("score", "Apply a scorecard, and write a Parquet data set.")
    transform = command("transform", "Apply a model's bins, and write a Parquet data set.")
    evaluate = command(
        "evaluate", "Count new rows on a model or scorecard: risk, PSI and unseen share."
    )
    export = command(
        "export", "Print a model or scorecard as SQL, a scorecard as PMML, or test rows."
    )
    for scoring in (score, transform, evaluate, export):
        scoring.add_argument(
            "--model",
            required=True,
            metavar="DIR",
            help="A model's or scorecard's folder, or its JSON file.",
        )
    for encoding in (transform, export):
        encoding.add_argument("--encode", choices=["woe", "bin", "label"], help="Default: woe.")
    for keeping in (score, transform, export):
        keeping.add_argument(
            "--keep", type=_items, metavar="A,B", help="Input columns to keep. Default: all."
        )
    for explaining in (score, export):
        explaining.add_argument(
            "--reasons",
            type=int,
            metavar="N",
            help="How many reasons a scorecard gives. Default: 0; 4 in PMML and cases.",
        )
    for monitoring in (score, transform, evaluate):
        _source(monitoring)
        monitoring.add_argument(
            "--max-unseen",
            type=_limit,
            default=DEFAULT_MAX_UNSEEN,
            metavar="X",
            help="Exit 3 past this share of rows that are unlike any in training, or none. Default: %(default)s.",
        )
    evaluate.add_argument(
        "--max-psi",
        type=_limit,
        default=DEFAULT_MAX_PSI,
        metavar="X",
        help="Exit 3 past this PSI, or none. Default: %(default)s.",
    )
    evaluate.add_argument("--by", metavar="COL", help="Segment column. Dates go by month.")
    evaluate.add_argument("--no-labels", action="store_true", help="Ignore the target.")
    what = export.add_mutually_exclusive_group(required=True)
    what.add_argument("--dialect", choices=["spark", "duckdb", "postgres", "sqlite", "pmml"])
    what.add_argument(
        "--cases",
        nargs="?",
        const="",
        metavar="FILE",
        help="Test rows and their right outputs: printed as CSV, or as a .csv or .parquet file.",
    )
    export.add_argument("--table", metavar="NAME", help="The table that the SQL reads.")
    compare = command("compare", "Show what changed between two models; with rows, both Ginis too.")
    for model in ("old", "new"):
        compare.add_argument(
            model, metavar=model.upper(), help="A model's or scorecard's folder, or its JSON file."
        )
    _source(compare, required=False)
    edit = command("edit", "Edit a model's bins in the browser, and save them as a new model.")
    edit.add_argument("model", metavar="MODEL", help="A model's or scorecard's folder.")
    edit.add_argument("--output", required=True, metavar="DIR", help="The folder to save to.")
    edit.add_argument("--overwrite", action="store_true", help="Replace an earlier model there.")
    edit.add_argument("--port", type=int, default=0, metavar="N", help="Default: any free one.")
    edit.add_argument("--no-browser", action="store_true", help="Only print the link.")
    return parser


def _source(parser: argparse.ArgumentParser, required: bool = True) -> Any:
    group = parser.add_argument_group("input and output")
    source = group.add_mutually_exclusive_group(required=required)
    source.add_argument("--input", metavar="PATH", help="A Parquet or CSV file or folder.")
    source.add_argument("--table", metavar="NAME", help="A table in Spark's catalog.")
    group.add_argument("--output", required=required, metavar="DIR", help="The folder to write.")
    group.add_argument(
        "--overwrite", action="store_true", help="Replace an earlier output of woe_spark."
    )
    group.add_argument("--run-id", metavar="ID", help="Copied to the run record, for a scheduler.")
    _options(group, ReadOptions)
    return source


def _options(group: Any, options: type[BaseModel]) -> None:
    for name, field in options.model_fields.items():
        if name in ("coefficients", "variables"):  # only in a settings file
            continue
        settings: Mapping[str, Any] = {"metavar": name.upper().rpartition("_")[2]}
        if field.annotation is bool:
            settings = {"action": argparse.BooleanOptionalAction}
        elif choices := choices_of(field.annotation):
            settings = {"metavar": "|".join(choices)}
        elif "list[" in str(field.annotation):
            settings = {"type": _codes if name == "special" else _items, "metavar": "A,B"}
        default = f" Default: {field.default}." if field.default else ""
        flag = "--" + name.replace("_", "-")
        group.add_argument(
            flag, default=argparse.SUPPRESS, help=f"{field.description}{default}", **settings
        )


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _codes(text: str) -> list[float | str]:
    def code(item: str) -> float | str:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", item):
            return item
        # A long code has more digits than a double.
        return int(item) if re.fullmatch(r"[-+]?\d{16,}", item) else float(item)

    return list(map(code, _items(text)))


def _limit(text: str) -> float | None:
    if text.lower() == "none":
        return None
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d+)?", text):
        raise argparse.ArgumentTypeError(f"should be a number, 0 or more, or none, not {text!r}")
    return float(text)
