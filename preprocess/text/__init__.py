"""Languages, scripts and spelling. Nothing here reads a file."""
