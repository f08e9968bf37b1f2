"""Writes output files so that they appear whole or not at all, and never replace an input.

A file is first written under a temporary name, as a draft, and is then renamed.
"""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import AnalysisError


class WriteFailed(AnalysisError):
    exit_status = 1


def suffix_of(path: Path, allowed: Sequence[str]) -> str:
    """The suffix of an output's name, in lower case. Raises AnalysisError unless it is one of the `allowed`."""
    suffix = path.suffix.lower()
    if suffix not in allowed:
        raise AnalysisError(f"{path}: the name chooses the format, and must end in {' or '.join(allowed)}")
    return suffix


def check_room(path: Path, size: int) -> None:
    """Raises OSError unless the empty file `path` can grow to `size` bytes.

    The bytes are really allocated, which also tests quotas and limits. A file system that cannot allocate is asked for
    its free space instead.
    """
    if hasattr(os, "posix_fallocate"):
        try:
            with path.open("wb") as probe:
                os.posix_fallocate(probe.fileno(), 0, size)
            return
        except OSError as error:
            if error.errno not in (errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL):
                raise
    disk = shutil.disk_usage(path)
    if disk.total and disk.free < size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def check_is_no_input(path: Path, inputs: Iterable[Path]) -> None:
    # os.path.exists is false, where Path.exists fails, for a name that is too long, as an inline pattern may be.
    if path.exists() and any(os.path.exists(source) and path.samefile(source) for source in inputs):
        raise AnalysisError(f"{path}: is one of the inputs; choose another name")


@contextmanager
def replacing(path: Path, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yields the path of an empty draft, which replaces `path` if the `with` block succeeds, and is removed otherwise.

    A `path` that is one of the `inputs` is refused. A failure to write raises WriteFailed.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise AnalysisError(f"{path}: exists and is not a regular file; choose another name")
    check_is_no_input(path, inputs)
    draft = target.with_name(f"life-analysis-{secrets.token_hex(6)}.partial")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise AnalysisError(f"{path}: cannot write in {target.parent}: {error.strerror}") from error
    try:
        yield draft
        _sync(draft)
        draft.replace(target)
        with suppress(OSError):  # Not every file system can sync a directory, and the file is in place by now.
            _sync(target.parent)
    except (OSError, RuntimeError) as error:  # h5py raises RuntimeError when it closes a file on a full disk.
        raise WriteFailed(f"{path}: not written: {error}") from error
    finally:
        draft.unlink(missing_ok=True)
