"""The export command: SQL, PMML or test rows."""

from argparse import Namespace

from woe_spark import api
from woe_spark.cli.runtime import Runtime
from woe_spark.formats.cases import as_file, case_rows
from woe_spark.kernel.errors import refuse
from woe_spark.model import Model
from woe_spark.model.card.scorecard import Scorecard
from woe_spark.storage.output import replace_file


def export(arguments: Namespace, runtime: Runtime) -> int:
    engine = runtime.engine_for_files(list(filter(None, [arguments.model, arguments.cases])))
    model, is_sql = (
        api.load_from(engine.locate(arguments.model)),
        arguments.dialect not in (None, "pmml"),
    )
    _check_export(arguments, isinstance(model, Scorecard), is_sql)
    reasons = (0 if is_sql else 4) if arguments.reasons is None else arguments.reasons
    if arguments.cases is not None:
        if isinstance(model, Scorecard):
            rows = model.score(case_rows(model.state.used.variables), reasons=reasons)
        else:
            rows = model.transform(case_rows(model.fitted.variables), arguments.encode or "woe")
        if arguments.cases:
            replace_file(engine.locate(arguments.cases), as_file(rows, arguments.cases))
        else:
            print(as_file(rows, ".csv").decode(), end="")
    elif isinstance(model, Model):
        print(
            model.to_sql(
                arguments.dialect, arguments.table, arguments.encode or "woe", arguments.keep
            ),
            end="",
        )
    elif is_sql:
        print(model.to_sql(arguments.dialect, arguments.table, arguments.keep, reasons), end="")
    else:
        print(model.to_pmml(reasons), end="")
    return 0


def _check_export(arguments: Namespace, is_card: bool, is_sql: bool) -> None:
    name = (arguments.cases or ".csv").lower()
    problems = {
        "SQL needs --table: the table that it reads": is_sql and arguments.table is None,
        "--table and --keep are only for SQL": not is_sql and (arguments.table or arguments.keep),
        "--encode is for bins; export the scorecard's model.json for those": is_card
        and arguments.encode,
        "PMML and --reasons need a scorecard, and this model holds only bins": not is_card
        and (arguments.dialect == "pmml" or arguments.reasons),
        "the file for --cases should end in .csv or .parquet": not name.endswith(
            (".csv", ".parquet")
        ),
    }
    refuse([problem for problem, is_so in problems.items() if is_so])
