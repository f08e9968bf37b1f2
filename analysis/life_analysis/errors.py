"""The package's exceptions and its kind of warning. An exception's `exit_status` is the status with which life-analysis
ends."""

import warnings


class AnalysisError(Exception):
    """A request that cannot be met. The message is meant for the user."""

    exit_status = 2


class DamagedFile(AnalysisError):
    """A file is corrupt, or the system failed to read it."""

    exit_status = 1


class ReadOnly(AnalysisError, AttributeError, ValueError):
    """An assignment that would have no effect. It is also an AttributeError and a ValueError, because those are what
    Python and NumPy raise for such an assignment."""


class BadIndex(AnalysisError, IndexError):
    """An index that names no cells of a simulation."""


class TooLarge(AnalysisError, MemoryError):
    """An array that cannot fit in memory."""


class AnalysisWarning(UserWarning):
    """The result is valid, but it is not all that was asked for, or it needs care."""


def warn(message: str, stacklevel: int = 1) -> None:
    """Issues an AnalysisWarning. `stacklevel` counts from the caller, as for warnings.warn."""
    warnings.warn(message, AnalysisWarning, stacklevel=stacklevel + 1)
