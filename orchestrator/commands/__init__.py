"""The commands. Each imports what it needs when it runs, so that `--help` and small commands start at once."""
