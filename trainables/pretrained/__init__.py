"""Models from the Hugging Face hub. Planning imports `steps` and `naming`, which need no torch or transformers."""
