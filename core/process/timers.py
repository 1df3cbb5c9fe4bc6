from collections.abc import Callable

from core import clock


class Timers:
    """Functions that a loop calls periodically, each at its own interval in milliseconds. All are due at first."""

    def __init__(self, *timers: tuple[int, Callable[[], object]], failed_stay_due: bool = True) -> None:
        """While a function that stays due keeps raising, those after it do not run."""
        self._failed_stay_due = failed_stay_due
        self._timers = timers
        self._last_run = [0] * len(timers)

    def run_due(self) -> None:
        now = clock.now()
        for index, (interval, work) in enumerate(self._timers):
            if abs(now - self._last_run[index]) >= interval:  # a clock that was set back must not stop them
                if not self._failed_stay_due:
                    self._last_run[index] = now
                work()
                self._last_run[index] = now

    def next_at(self) -> int:
        return min(last + interval for last, (interval, _) in zip(self._last_run, self._timers, strict=True))
