"""A paper's section on methods, computed from the records, and the works that it cites."""
