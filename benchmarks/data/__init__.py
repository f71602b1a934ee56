"""The benchmarks of preparing text."""
