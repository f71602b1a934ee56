"""An encoder and a decoder that are laid out for a CPU."""
