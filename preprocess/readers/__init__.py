"""One module per source format. Each yields rows of a source sentence and its references."""
