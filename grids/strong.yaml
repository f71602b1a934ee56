# The strongest recipe for a few thousand pairs: one model for related languages in both directions, and then a round of
# back-translation. Extend it with `corpora`, `monolingual` text and the `languages` of `base`; see docs/synthetic.md.
# A change to this file retrains every study that extends it, so a better recipe needs a new name.
extends: low-resource.yaml
model: {layers: 3, dim: 192, ffn: 512}
train: {batch_tokens: 4096, mix_lengths: true, max_updates: 10k, validate_every: 1000}

experiments:
  base:
    kind: multilingual
    grid: {vocab: [16k], direction: [both], temperature: [1]}
  back:
    kind: back_translation
    parent: base
    synthetic: {share: 0.8}
