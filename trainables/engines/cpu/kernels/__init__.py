"""C kernels for all that a CPU's training does between its matmuls."""
