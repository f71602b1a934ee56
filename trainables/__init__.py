"""fairseq's Transformer: training, decoding and evaluation. Only `tune_adapter` needs Ray."""

import _lexgrid_moves  # noqa: F401
