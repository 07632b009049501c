"""Says what to install when an optional library is missing."""

from importlib.util import find_spec
from typing import NamedTuple

from gainset.model.errors import InputError


class _Extra(NamedTuple):
    """One of the optional dependency groups in pyproject.toml."""

    purpose: str  # A plural, which begins the error message.
    modules: tuple[str, ...]


_EXTRAS = {
    "plot": _Extra("Charts", ("altair", "vl_convert")),
    "explore": _Extra("The explorer's pages", ("starlette", "uvicorn")),
    "sql": _Extra(
        "Databases",
        ("adbc_driver_manager", "adbc_driver_sqlite", "adbc_driver_postgresql", "duckdb"),
    ),
    "dask": _Extra("Searches on a cluster", ("distributed", "cryptography")),
}


def require(extra: str) -> None:
    """Raise an error that says how to install this extra, unless all its modules are there."""
    purpose, modules = _EXTRAS[extra]
    if not all(find_spec(module) for module in modules):
        libraries = " ".join(f'"{library}"' for library in _libraries_of(extra))
        raise InputError(f"{purpose} need the `{extra}` extra. Run: pip install {libraries}")


def _libraries_of(extra: str) -> list[str]:
    """Named one by one, they install alike whether gainset came from a folder, a wheel or git."""
    from importlib.metadata import requires

    requirements = [line.partition(";") for line in requires("gainset") or []]
    return [library.strip() for library, _, marker in requirements if extra in marker]
