"""fairseq's Transformer, run by fairseq's own code. The other engines are held to it."""

import logging
from importlib import import_module

# Unless the root logger has a handler, importing fairseq makes the whole program log every library's debug messages.
logging.root.addHandler(_stand_in := logging.NullHandler())
import_module("fairseq")
logging.root.removeHandler(_stand_in)
