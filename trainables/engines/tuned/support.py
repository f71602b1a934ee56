"""The models that lexgrid's own passes can run. Placing a trial asks this, so it imports no torch."""

from results_store.storage.step import changed
from trainables.settings import ModelSettings

_SUPPORTED = {
    *("layers", "encoder_layers", "decoder_layers", "dim", "ffn", "heads", "share_embeddings", "byte_fallback"),
    *("dropout", "attention_dropout", "activation_dropout"),
}
"""Any other setting, and so any new one, takes a model to the fairseq engine once it leaves its frozen value."""


def unsupported(model: ModelSettings) -> list[str]:
    return [f"model.{name}" for name in changed(model) if name not in _SUPPORTED]
