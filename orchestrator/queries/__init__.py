"""What the commands and the Python interface ask of a workspace."""
