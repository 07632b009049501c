"""Polars' threads do not survive a fork, and a child that waits for them waits for ever."""

import os
from contextlib import suppress
from pathlib import Path

from gainset.model.errors import InputError

_had_threads = _is_stranded = False


def _before_fork() -> None:
    global _had_threads
    with suppress(OSError):
        names = (path.read_text() for path in Path("/proc/self/task").glob("*/comm"))
        _had_threads = _is_stranded or any(
            name.startswith(("polars", "async-exec")) for name in names
        )


def _in_child() -> None:
    global _is_stranded
    _is_stranded = _had_threads


def require_polars_threads() -> None:
    if _is_stranded:
        raise InputError(
            "This process was forked after its parent had used Polars, and would hang. Start it "
            'with spawn: multiprocessing.get_context("spawn").Pool().'
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
