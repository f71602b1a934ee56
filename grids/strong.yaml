# The strongest recipe for a few thousand pairs: one model for related languages in both directions, and then a round of
# back-translation. Extend it with `corpora`, `monolingual` text and the `languages` of `base`; see docs/synthetic.md.
# A change to this file retrains every study that extends it, so a better recipe needs a new name.
#
# What each part added to chrF++ from Magahi into English, on dev, from one seed of a bare training loop: related
# languages both ways in this larger model 3.7, word lists and Hindi 1.3, 16k pieces in place of 4k 6.6, 10k updates in
# place of 5k 0.8, and back-translation 3.2. A width of 256 adds 1.3 at twice the cost. 28k pieces, a second round,
# distillation, back-translated Magahi blogs and a last fine-tuning on Magahi added 0.3 or less.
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
