"""fairseq's Transformer: training, decoding and evaluation. Only `tune_adapter` needs Ray."""
