"""Says what to install when an optional library is missing."""

from importlib.util import find_spec

from gainset.model.errors import InputError

_EXTRAS = {
    "plot": ("Charts", ["altair", "vl_convert"]),
    "explore": ("The explorer's pages", ["starlette", "uvicorn", "altair", "vl_convert"]),
    "forecast": ("Forecasts", ["statsmodels"]),
    "sql": (
        "Databases",
        ["adbc_driver_manager", "adbc_driver_sqlite", "adbc_driver_postgresql", "duckdb"],
    ),
    "dask": ("Searches on a cluster", ["distributed", "cryptography"]),
}


def require(extra: str) -> None:
    purpose, modules = _EXTRAS[extra]
    if not all(map(find_spec, modules)):
        raise InputError(
            f'{purpose} need more libraries. In gainset\'s folder, run: pip install ".[{extra}]"'
        )
