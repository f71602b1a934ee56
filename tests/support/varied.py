"""A small study that uses every direction, script, tokeniser and shape of model, with every kind of experiment."""

from tests.support.project import Project, write_pairs
from tests.support.toy import toy_pairs

EXPERIMENTS = """\
metrics: [bleu, {name: bleu-indic, metric: bleu, tokenize: indic}]
experiments:
  ways:
    kind: multilingual
    languages: [gu, hi]
    grid: {direction: [from-en, both], script: [original, latin], vocab: [auto]}
    model: {encoder_layers: 2, activation_dropout: 0.05}
    train: {max_updates: 400, validate_every: 100, clip_norm: 1, weight_decay: 0.01, average: 2, stop_on: chrf}
  tuned:
    kind: fewshot
    parent: ways
    where: {direction: both, script: original}
    languages: [bn]
    grid: {examples: [0, 300], tokeniser.extend: [0, 60]}
    train: {max_updates: 40, average: 1}
  switching: {kind: script_switch, parent: ways, where: {script: latin}, into: {gu: gujarati}, grid: {share: [0, 1]}}
  embeddings:
    {kind: embeddings, parent: ways, where: {script: original, direction: from-en}, scripts: [gujarati, devanagari]}
  curve:
    {kind: bilingual, languages: [gu], grid: {vocab: [char], data.pairs: [20, all]}, train: {max_updates: 50}}
  ablation:
    kind: multilingual
    languages: [gu, hi]
    grid: {vocab: [90], script: [devanagari], direction: [from-en], data.without: [none, gu, hi.second]}
    tokeniser: {sampling: 0.1}
    train: {max_updates: 100}
  stock:
    kind: bilingual
    languages: [gu]
    grid: {vocab: [bytes], direction: [from-en]}
    model: {activation: gelu, normalise_before: false, decoder_layers: 2, layerdrop: 0.1}
    train: {max_updates: 100, validate_every: 100}
"""


def varied_project(folder, experiments=EXPERIMENTS):
    """Hindi has two named sources."""
    project = Project(folder, experiments, ("gu", "hi", "bn"))
    write_pairs(folder / "more", "hi", toy_pairs(100, seed=1))
    first, grid = "{source: train.hi-en.hi, target: train.hi-en.en}", folder / "grid.yaml"
    both = f"{{first: {first}, second: {{source: more.hi, target: more.en}}}}"
    grid.write_text(grid.read_text().replace(first, both))
    return project
