"""The workspace: immutable artifacts, found by the fingerprints of the steps that make them."""
