"""Sharing a sweep among workers: local processes, or those of a Dask cluster."""
