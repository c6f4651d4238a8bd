"""Tells the native module when the interpreter is about to end its daemon threads; `src/shutdown.rs` says why."""

import atexit

from . import _native


class _LastAtExit:
    """Acts when it is dropped, which `atexit` does after it has run all handlers.

    A handler of its own would be too early, since a later one may still wait for a daemon thread.
    """

    # A child of `multiprocessing` drops the handlers of its parent without running them, and is not exiting then.
    _is_exiting = False

    def handler(self) -> None:
        self._is_exiting = True

    def __del__(self) -> None:
        if self._is_exiting:
            _native.stop_other_threads()


def register() -> None:
    atexit.register(_LastAtExit().handler)
