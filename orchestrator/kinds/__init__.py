"""The kinds of experiment. A new kind is a module here, and an entry in `registry.KINDS`."""
