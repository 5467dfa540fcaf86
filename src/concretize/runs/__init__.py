"""Run folders: the calls of a run, its results and its shards."""
