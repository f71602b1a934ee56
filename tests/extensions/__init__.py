"""Examples of extending lexgrid. `tests/test_extending.py` copies each into the source, and registers it."""
