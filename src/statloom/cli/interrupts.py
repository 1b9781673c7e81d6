"""End promptly on Ctrl-C, even while compiled code keeps Python from noticing it."""

import os
import signal
import socket
import sys
import threading
import time

INTERRUPTED = 130
# Time for the command to tidy up by itself. Every write is atomic, so cutting it short is safe.
GRACE_SECONDS = 1.5
SHOW_CURSOR = "\x1b[?25h"


def came_from_interrupt(error: BaseException | None) -> bool:
    """Compiled code can wrap a Ctrl-C in an error of its own."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def watch_for_interrupt() -> None:
    """Python's own handler runs only between bytecodes, but it writes to a socket at once."""
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.fileno(), warn_on_full_buffer=False)

    def watch() -> None:
        with heard, told:
            while signal.SIGINT not in heard.recv(64):
                pass
            time.sleep(GRACE_SECONDS)
            sys.stderr.write(f"{SHOW_CURSOR if sys.stderr.isatty() else ''}\nInterrupted.\n")
            sys.stderr.flush()
            os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
