"""Owns one LifeSimulation of the C library, and makes the calls on it.

The calls stay safe when several threads share the simulation, when the user presses Ctrl-C, after a fork, and after MPI
has been finalized.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

from ..errors import AnalysisError, warn
from . import liblife


class EngineFailed(AnalysisError):
    """The request was valid, but the engine could not carry it out, as when memory runs out."""

    exit_status = 1


def _exception(error: liblife.Error) -> AnalysisError:
    message = error.message.decode(errors="backslashreplace")
    return EngineFailed(message) if error.status == liblife.FAILED else AnalysisError(message)


def _polls(raised: list[BaseException]) -> Generator[bool, None, None]:
    """Answers the engine's polls: false until a signal handler has raised something, and true from then on.

    Python runs its signal handlers as soon as it runs any code. In a function that would be before the first `try`,
    and ctypes prints and drops what a callback raises. A generator resumes inside its `try`, so nothing is lost.
    """
    try:
        yield False
        while True:
            yield False
            ctypes.pythonapi.PyErr_CheckSignals()
    except GeneratorExit:
        return
    except BaseException as exception:
        raised.append(exception)
    while True:
        yield True


@contextmanager
def passing(settings: Mapping[str, str], stacklevel: int) -> Iterator[tuple[object, liblife.Log]]:
    """Prepares the settings and the log that a call of the C library takes, and yields both.

    The log collects the call's warnings, which become Python warnings when the `with` block ends. `stacklevel` is as
    for warnings.warn.
    """
    messages: list[tuple[int, bytes]] = []
    texts = (ctypes.c_char_p * (len(settings) + 1))(*(encoded(f"{key}={value}") for key, value in settings.items()))
    yield texts, liblife.Log(liblife.Write(lambda _, kind, text: messages.append((kind, text))))
    for kind, text in messages:
        if kind == liblife.WARNING:
            warn(text.decode(errors="backslashreplace"), stacklevel=stacklevel + 2)


def require_mpi() -> None:
    if not liblife.mpi_is_running():
        raise AnalysisError("MPI is not running: it has been finalized, or mpi4py uses another MPI than life-mpi "
                            "was built with")


class Handle:
    """A pointer to a LifeSimulation, which is destroyed with this object.

    Each call takes `lock`. A caller that makes several calls with no other thread between them holds `lock` itself.
    """

    def __init__(self, has_mpi: bool) -> None:
        self.pointer: int | None = None
        self.has_mpi = has_mpi
        self.rank = 0
        self.library = liblife.mpi_engine() if has_mpi else liblife.engine()
        self.lock = threading.RLock()
        self._error = liblife.Error()
        self._is_in_call = self._is_polling = False
        self._raised: list[BaseException] = []
        self._lost_by_fork = ""
        _handles.add(self)

    def after_fork(self) -> None:
        """Runs in a forked child, and marks the simulation as unusable there if it has MPI or was in use.

        Only the thread that forked lives on in the child. A lock that another thread held would never be released, so
        it is replaced.
        """
        if self.has_mpi:
            self._lost_by_fork = "a forked process is no rank of its communicator"
        if self.lock.acquire(blocking=False):
            self.lock.release()
        else:
            self.lock = threading.RLock()
            self._lost_by_fork = "another thread was using it when this process was forked; fork between its calls"

    def require_usable(self) -> None:
        if self._lost_by_fork:
            raise AnalysisError(f"this simulation cannot be used: {self._lost_by_fork}")

    def require_idle(self) -> None:
        """Raises AnalysisError if a call on the simulation is in progress. Other threads wait for the lock, so only a
        signal handler can get here in the middle of a call."""
        self.require_usable()
        if self._is_in_call:
            raise AnalysisError("a signal handler cannot use a simulation that is running; raise an exception there, "
                                "and use the simulation where that is caught")

    def create(self, name: str, arguments: Sequence[object], settings: Mapping[str, str], warns: bool = True) -> None:
        """Makes the LifeSimulation with the C function `name`, such as life_create.

        That function gets the `arguments`, and then the settings, a log and an error. Without `warns`, the engine's
        warnings are dropped.
        """
        if self.has_mpi:
            require_mpi()
        with passing(settings, stacklevel=3) as (texts, log):
            self.pointer = getattr(self.library, name)(*arguments, texts, log if warns else None, self._error)
        if not self.pointer:
            raise _exception(self._error)

    def copy(self) -> "Handle":
        other = Handle(self.has_mpi)
        other.pointer, other.rank = self.call(self.library.life_copy), self.rank
        return other

    def call(self, function: Callable[..., Any], *arguments: object, polls: bool = False) -> Any:
        """Calls a C function with the simulation, the `arguments` and an error, and returns the function's result.

        A failure raises AnalysisError. With `polls`, Python's signal handlers run during the call. An exception that a
        handler raises ends the call, and is raised here.
        """
        with self.lock:
            self.require_idle()
            if self.has_mpi:
                require_mpi()
            # Only the main thread runs signal handlers. In other threads, a poll would wait for the GIL for nothing.
            if polls and (threading.get_ident() == threading.main_thread().ident) != self._is_polling:
                self._set_polling(not self._is_polling)
            error = self._error
            error.status = 0
            try:
                self._is_in_call = True
                result = function(self.pointer, *arguments, error)
            finally:
                self._is_in_call = False
            if self._raised:
                self._set_polling(False)
                raise self._raised.pop()
            # A function fails by returning false, NULL or -1. Those can be valid results too, so the status decides.
            if (result and result != -1) or not error.status:
                return result
            if error.status == liblife.INTERRUPTED:
                raise KeyboardInterrupt("another rank was interrupted")
            raise _exception(error)

    def _set_polling(self, is_wanted: bool) -> None:
        """Gives the engine a poll function that runs Python's signal handlers, or takes that function away.

        The old function is removed before the new one is made. So the engine never points to a function that has been
        freed, at whatever line Ctrl-C strikes.
        """
        self._is_polling = False
        self.library.life_set_poll(self.pointer, liblife.Poll(0), None)
        if is_wanted:
            answers = _polls(self._raised)
            next(answers)
            self._poll = liblife.Poll(answers.send)
            self.library.life_set_poll(self.pointer, self._poll, None)
            self._is_polling = True

    def __del__(self) -> None:
        """Destroys the LifeSimulation. A call in progress holds a reference to the handle, so this never happens in the
        middle of a call, not even at exit."""
        # While the interpreter exits, the module liblife may be gone already. The process then frees the memory.
        with suppress(AttributeError, TypeError):
            if self.pointer and not self._lost_by_fork and (not self.has_mpi or liblife.mpi_is_running()):
                self.library.life_destroy(self.pointer)


def _after_fork() -> None:
    for handle in _handles:
        handle.after_fork()


_handles: WeakSet[Handle] = WeakSet()
os.register_at_fork(after_in_child=_after_fork)


def encoded(text: str | os.PathLike[str]) -> bytes:
    """Encodes a text or a path for C. A NUL character is refused, because C would silently end the text there."""
    try:
        data = os.fsencode(text)
    except UnicodeError as error:
        raise AnalysisError(f"{text!r:.80} cannot be encoded: {error.reason}") from error  # type: ignore[attr-defined]
    if b"\0" in data:
        raise AnalysisError(f"{text!r:.80} holds a NUL character")
    return data
