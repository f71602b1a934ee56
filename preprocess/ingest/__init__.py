"""Where corpora come from: sources, downloads, finding them in a folder, and their first Parquet copy."""
