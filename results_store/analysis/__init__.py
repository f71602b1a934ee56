"""A study's scores as numbers: rows, means over seeds, and tests of significance."""
