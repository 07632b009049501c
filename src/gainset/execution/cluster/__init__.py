"""Exact mining on a Dask cluster. docs/large-data.md explains the steps."""
