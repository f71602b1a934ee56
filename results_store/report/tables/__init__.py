"""The tables of a report, each built once for every format."""
