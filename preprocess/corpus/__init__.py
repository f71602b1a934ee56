"""Corpora as Parquet shards: cleaning them, splitting them, and rewriting them in another script."""
