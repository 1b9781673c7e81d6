"""Mistakes that a user can mend.

Each message names the thing, the cause and the fix. The library, the command line and the
web app show the same words, and scripts can rely on `code`.
"""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class StatloomError(Exception):
    """The base of every error that Statloom raises on purpose."""

    code = "error"


class BadOption(StatloomError):
    """An option is missing, out of range or at odds with another."""

    code = "bad_option"


class NotFound(StatloomError):
    """A file, cube, column or member does not exist."""

    code = "not_found"


class Unreadable(StatloomError):
    """A file is damaged, or is not what the job reads."""

    code = "unreadable"


class Ambiguous(StatloomError):
    """The input can be read in two ways, and an option must settle it."""

    code = "ambiguous"


class Unsuitable(StatloomError):
    """The data was read, but cannot support the job."""

    code = "unsuitable"


class TooLarge(StatloomError):
    """The input is past a stated limit."""

    code = "too_large"


class Conflict(StatloomError):
    """Going on would overwrite or contradict something that the user has."""

    code = "conflict"


class NewerFormat(StatloomError):
    """A workspace, study file or model comes from a later release."""

    code = "newer_format"


class Unavailable(StatloomError):
    """A portal, a model download or a system library cannot be had."""

    code = "unavailable"


class Cancelled(StatloomError):
    """Raised by a progress callback to stop its job."""

    code = "cancelled"


def is_full_disk(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def system_message(error: OSError) -> str:
    """The system's words for a failure, with the fix where the disk is to blame.

    >>> system_message(OSError(errno.EACCES, "Permission denied", "a.csv"))
    'Permission denied (a.csv).'
    """
    if is_full_disk(error):
        return (
            f"There is no room on the disk ({error.strerror}). What was stored before is "
            "safe. Free some space, and try again."
        )
    return f"{error.strerror or error}{f' ({error.filename})' if error.filename else ''}."


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short when there are many.

    >>> listing(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def choices_hint(typed: str, known: Iterable[str]) -> str:
    """A sentence that points from a mistyped name to those that exist.

    >>> choices_hint("prise", ["price", "rooms"])
    "Did you mean 'price'? The choices are: price, rooms."
    """
    names = list(known)
    close = get_close_matches(typed, names, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}The choices are: {listing(names)}." if names else "There are none."
