"""Say how far a download has come, and how long the rest will take."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

PROGRESS_SECONDS = 5.0


def in_bytes(count: float) -> str:
    """A size such as 270 MB."""
    if count >= 1e9:
        amount, unit = count / 1e9, "GB"
    elif count >= 1e6:
        amount, unit = count / 1e6, "MB"
    else:
        amount, unit = count / 1e3, "kB"
    return f"{amount:.{1 if amount < 10 else 0}f} {unit}"


def in_time(seconds: float) -> str:
    """A duration such as 2 h 05 min."""
    hours, minutes = divmod(max(round(seconds / 60), 1), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


@dataclass
class Progress:
    """One file, or several that come at once. `total` is their bytes, or 0 if it is not known."""

    tell: Callable[[str], None]
    title: str
    total: float
    _held: dict[str, int] = field(default_factory=dict)
    _gained: int = 0
    _began: float = field(default_factory=time.monotonic)
    _told: float = field(default_factory=time.monotonic)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def advance(self, file: str, held: int, gained: int) -> None:
        """A file now has `held` bytes, of which `gained` have just come."""
        with self._lock:
            self._held[file] = held
            self._gained += gained
            now, done = time.monotonic(), sum(self._held.values())
            if now - self._told <= PROGRESS_SECONDS:
                return
            self._told, line = now, f"{self.title}: {in_bytes(done)}"
            if self.total:
                line += f" of {in_bytes(self.total)}"
            if done < self.total and self._gained:
                seconds = (self.total - done) * (now - self._began) / self._gained
                line += f", about {in_time(seconds)} left"
            self.tell(line)
