"""One table over many Dask workers, each of which holds some shards of its rows."""
