"""A parent's vocabulary with pieces for a new language, and the old pieces that each new one is most like."""

from itertools import islice

from preprocess.corpus.shards import Shard
from preprocess.text.scripts import SCRIPTS
from preprocess.text.transliteration import transliterate
from preprocess.tokens.vocabulary import SPACE, UNK, Vocabulary
from preprocess.tokens.vocabulary_training import characters_of, learn_pieces, sentencepiece_model


def extended_model(parent: bytes, words: tuple[Shard, ...], pieces: int) -> bytes:
    """Every old piece keeps its id. `words` are the counted words of the new language, and then the target's.

    The missing characters come first. A vocabulary of characters or bytes gains nothing else.
    """
    old = Vocabulary(parent)
    scores = old.text_pieces
    if list(scores) == [SPACE]:
        return parent
    own, target = (dict(zip(*shard.read().to_pydict().values(), strict=True)) for shard in words)
    missing = [character for character in characters_of(target | own) if character not in scores]
    if all(len(piece) == 1 for piece in scores):
        return sentencepiece_model(scores | dict.fromkeys(missing, 0), "CHAR", byte_fallback=old.has_bytes)
    learnt = learn_pieces(own, characters_of(own), len(old.pieces) + len(missing) + pieces, unigram=old.is_unigram)
    # A piece that the target's text holds would change how that is split, and undo what the parent has learnt.
    target_text = "".join(SPACE + word for word in target)
    fresh = (piece for piece in learnt.merges if piece not in scores and piece not in target_text)
    new, lowest = [*missing, *islice(fresh, max(0, pieces - len(missing)))], min(scores.values())
    if old.is_unigram:
        scores |= {piece: (learnt.scores or {}).get(piece, lowest) for piece in new}
    else:
        scores |= {piece: lowest - rank for rank, piece in enumerate(new, 1)}
    return sentencepiece_model(scores, "UNIGRAM" if old.is_unigram else "BPE", byte_fallback=old.has_bytes)


def origins(parent: Vocabulary, child: Vocabulary) -> list[list[int]]:
    """For each new piece, the parent's ids that spell it, if any do, in the Indic script that takes the fewest."""
    known = dict.fromkeys(filter(None, map(_script_of, parent.text_pieces)))
    found = []
    for piece in child.pieces[len(parent.pieces) :]:
        script = _script_of(piece)
        twins = [transliterate(piece, script, other) for other in known] if script else []
        spelt = [ids for ids in parent.encode_pieces([piece, *twins]) if UNK not in ids]
        found.append(min(spelt, key=len, default=[]))
    return found


def _script_of(piece: str) -> str | None:
    return next((name for name, script in SCRIPTS.items() if 0 <= ord(piece[-1]) - script.first < 128), None)
