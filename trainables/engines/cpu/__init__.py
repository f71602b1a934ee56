"""fairseq's Transformer, trained by C kernels and decoded in a layout that suits a CPU."""
