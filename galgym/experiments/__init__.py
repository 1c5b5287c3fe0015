"""Resumable suites and sweeps, on local cores or on Dask, and the tables, plots and report that show them."""
