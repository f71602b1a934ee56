"""The grid, its plan, the Ray cluster that runs it, and the command line."""

import _lexgrid_moves  # noqa: F401

__version__ = "0.1.0"
