"""The grid as it is written: its file, its schema, and a first one for a newcomer."""
