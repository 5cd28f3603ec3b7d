"""Run one command, and turn how it ended into a message and an exit code."""

import logging
import sys
import traceback
import warnings

from woe_spark.cli.arguments import parse_arguments
from woe_spark.cli.signals import interruptible
from woe_spark.kernel.errors import InputError, cause_of

log = logging.getLogger("woe_spark")


def main(argv: list[str] | None = None) -> int:
    handler, level, verbose = logging.StreamHandler(), log.level, False
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        arguments = parse_arguments(argv)
        verbose = arguments.verbose
        # Only now, so that --help and a mistyped flag do not wait for pandas.
        from woe_spark.cli import demo, edit, export, jobs, runtime

        with (
            interruptible(),
            warnings.catch_warnings(),
            runtime.Runtime(verbose) as session,
        ):
            warnings.showwarning = lambda message, *_: log.warning("warning: %s", message)
            module = {"demo": demo, "edit": edit, "export": export}.get(arguments.command, jobs)
            return getattr(module, arguments.command)(arguments, session)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 1
    except Exception as error:
        if verbose:
            traceback.print_exc()
        print(
            f"failed: {cause_of(error)}" + " (--verbose shows more)" * (not verbose),
            file=sys.stderr,
        )
        return 1
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
