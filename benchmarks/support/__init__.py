"""What the benchmarks share: timing, stock fairseq as their baseline, and generated data."""
