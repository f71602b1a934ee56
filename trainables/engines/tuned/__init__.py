"""fairseq's Transformer, run by few and large operations of torch's. A GPU replays them as CUDA graphs."""
