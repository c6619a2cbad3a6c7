"""How the models tell their views of changes, and how they get work done elsewhere."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Event:
    """Calls its observers, in the order in which they connected."""

    def __init__(self) -> None:
        self._observers: list[Callable[..., object]] = []

    def connect(self, observer: Callable[..., object]) -> None:
        """Add an observer."""
        self._observers.append(observer)

    def __call__(self, *arguments: Any) -> None:
        for observer in self._observers:
            observer(*arguments)


class Lane(Enum):
    """Work waits only for other work in its own lane."""

    SPECTRA = auto()
    TABLE = auto()
    ANALYSIS = auto()
    OUTPUT = auto()


class Scheduler(Protocol):
    """Runs work on other threads. The models themselves live on the interface's thread alone."""

    def submit(
        self,
        lane: Lane,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
    ) -> None:
        """Run ``work`` elsewhere, then ``done`` with its value or ``failed`` with a message."""

    def later(self, seconds: float, call: Callable[[], object]) -> None:
        """Call a method after a while, unless that same call is waiting already."""
