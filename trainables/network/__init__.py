"""fairseq's Transformer, and lexgrid's forward pass over its modules."""
