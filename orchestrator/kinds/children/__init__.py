"""The kinds that build on a parent experiment's models."""
