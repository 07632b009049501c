"""A plan, and the two places where it can run: threads and Dask."""
