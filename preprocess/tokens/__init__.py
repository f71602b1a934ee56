"""From clean text to vocabularies and token ids."""
