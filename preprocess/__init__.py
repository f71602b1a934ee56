"""From raw corpora to token ids: reading, cleaning, transliteration, sampling and vocabularies."""

import _lexgrid_moves  # noqa: F401
