"""Whether a model has learnt that two scripts write the same sounds."""

import json

import numpy as np
from numpy.typing import NDArray

from preprocess.text.transliteration import transliterate
from preprocess.tokens.vocabulary import SPECIALS
from results_store.storage.records import COORDINATES, EmbeddingRecord, Twins
from results_store.storage.step import digest_of
from results_store.storage.workspace import View
from trainables.steps import Analysing
from trainables.stored import load_vocabulary, load_weights

PCA_TOKENS = 10_000
_Vectors = NDArray[np.float32]


def analyse_model(step: Analysing, view: View) -> None:
    pieces = load_vocabulary(view.get(step.model.vocabulary)).pieces
    side = "encoder" if step.model.reads_corpora or step.model.model.share_embeddings else "decoder"
    matrix = load_weights(view.get(step.model))[f"{side}.embed_tokens.weight"].numpy()
    ordinary = slice(len(SPECIALS), len(pieces))
    record, coordinates = analyse(pieces[ordinary], matrix[ordinary], step.scripts, step.tokens)
    with view.attempt(step) as attempt:
        points = dict(zip(pieces[ordinary], coordinates.astype(float).round(5).tolist(), strict=True))
        attempt.write(COORDINATES, json.dumps(points, ensure_ascii=False).encode())
        attempt.commit(digest_of(record.model_dump(mode="json")), record)


def analyse(
    pieces: list[str], vectors: _Vectors, scripts: tuple[str, str], tokens: tuple[str, ...]
) -> tuple[EmbeddingRecord, _Vectors]:
    """The record, and every piece's place on the first two principal components."""
    first, second = scripts
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    by_piece, total = dict(zip(pieces, units, strict=True)), units.sum(0)
    rows, columns = ([transliterate(token, *way) for token in tokens] for way in ((second, first), (first, second)))

    def cosine(one: str, other: str) -> float | None:
        return float(by_piece[one] @ by_piece[other]) if one in by_piece and other in by_piece else None

    def averages(side: list[str]) -> list[float | None]:
        return [float(by_piece[one] @ total - 1) / (len(pieces) - 1) if one in by_piece else None for one in side]

    fitted = vectors[np.random.default_rng(0).permutation(len(vectors))[:PCA_TOKENS]]
    _, strengths, axes = np.linalg.svd(fitted - fitted.mean(0), full_matrices=False)
    record = EmbeddingRecord(
        scripts=scripts,
        tokens=(rows, columns),
        cosines=[[cosine(row, column) for column in columns] for row in rows],
        averages=(averages(rows), averages(columns)),
        twins=(_twins(pieces, units, first, second), _twins(pieces, units, second, first)),
        vocabulary_size=len(pieces),
        fitted_on=len(fitted),
        explained_variance=(strengths[:2] ** 2 / (strengths**2).sum()).tolist(),
    )
    return record, (vectors - fitted.mean(0)) @ axes[:2].T


def _twins(pieces: list[str], units: _Vectors, source: str, target: str) -> Twins:
    numbers = {piece: number for number, piece in enumerate(pieces)}
    twins = ((number, numbers.get(transliterate(piece, source, target), number)) for piece, number in numbers.items())
    pairs = np.array([(number, twin) for number, twin in twins if twin != number], int).reshape(-1, 2)
    nearest = 0
    for part in np.array_split(pairs, len(pairs) // 1000 + 1):
        cosines = units[part[:, 0]] @ units.T
        cosines[np.arange(len(part)), part[:, 0]] = -np.inf
        nearest += int((cosines.argmax(1) == part[:, 1]).sum())
    return Twins(tokens=len(pairs), nearest=nearest)
