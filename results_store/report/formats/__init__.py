"""A report written out: for a terminal, a paper, a browser or a program."""
