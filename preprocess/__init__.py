"""From raw corpora to token ids: reading, cleaning, transliteration, sampling and vocabularies."""
