"""The machine that a trial runs on: its devices, its local cache and its fastest matmuls."""
