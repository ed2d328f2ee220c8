"""Waiting with a deadline, in a way that an interrupt can end in every thread."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

interrupted = threading.Event()


class Failure(Exception):
    """The node or the product did not do what the test needs."""


def say(message: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {message}\n", end="", flush=True)


def pause(seconds: float) -> None:
    if interrupted.wait(max(seconds, 0)):
        raise Failure("interrupted")


def until(what: str, attempt: Callable[[], T | None], seconds: float = 600, every: float = 3) -> T:
    """Returns the first true result. An attempt that fails is made again."""
    deadline = time.monotonic() + seconds
    while True:
        last_error = ""
        try:
            if result := attempt():
                return result
        except (Failure, OSError) as error:
            last_error = f": {error}"
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds:.0f} s for {what}{last_error}")
        pause(every)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failure(otherwise)
