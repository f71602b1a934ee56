"""fairseq's Transformer, run by fairseq's own code. The other engines are held to it."""
