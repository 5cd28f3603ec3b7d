"""Ctrl-C and SIGTERM both unwind the job, so that it clears up after itself."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def interruptible() -> Iterator[None]:
    """The first signal raises KeyboardInterrupt. A second ends the process at once."""

    received: list[int] = []

    def interrupt(first: int, _: object) -> None:
        received.append(first)
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        logging.disable()  # py4j would log the interrupted call, with a traceback
        raise KeyboardInterrupt

    quiet_up_to = logging.root.manager.disable
    try:
        with _handled_by(interrupt):
            yield
    except Exception:
        # Clearing up can fail on the connection to Spark that the signal broke.
        if received:
            raise KeyboardInterrupt from None
        raise
    finally:
        logging.disable(quiet_up_to)


@contextmanager
def postponed(hurry: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a signal back until the block ends, and call `hurry` to end it sooner.

    This also takes Ctrl-C back from Spark, which sets a handler of its own as it starts.
    """
    received: list[int] = []

    def hold(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            hurry()

    try:
        with _handled_by(hold):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handled_by(handler: Callable[[int, Any], None]) -> Iterator[None]:
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    earlier = [signal.signal(number, handler) for number in numbers]
    try:
        yield
    finally:
        for number, restored in zip(numbers, earlier):
            signal.signal(number, restored)
