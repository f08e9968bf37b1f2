"""What can go wrong, and how the user hears of it."""

import warnings


class AnalysisError(Exception):
    """A request that cannot be met. The message is meant for the user."""

    exit_status = 2


class DamagedFile(AnalysisError):
    """A file that cannot be read, or that contradicts itself."""

    exit_status = 1


class ReadOnly(AnalysisError, AttributeError, ValueError):
    """An assignment that would have no effect. It is also what Python and NumPy raise for one."""


class BadIndex(AnalysisError, IndexError):
    """An index that names no cells of a simulation."""


class TooLarge(AnalysisError, MemoryError):
    """An array that cannot fit in memory."""


class AnalysisWarning(UserWarning):
    """The result stands, but is not all that was asked for."""


def warn(message: str, stacklevel: int = 1) -> None:
    """`stacklevel` counts from the caller, as for warnings.warn."""
    warnings.warn(message, AnalysisWarning, stacklevel=stacklevel + 1)
