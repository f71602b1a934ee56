# A recipe for a few thousand sentence pairs, on a laptop. It has no corpora: extend it, and give an experiment
# `vocab: [auto]`. It was tuned on Magahi into English; see docs/synthetic.md. A model takes under 40 minutes of a core.
# A change to this file retrains every study that extends it, so a better recipe needs a new name.
metrics: [chrf++, bleu]
# Longer pieces than the default's, which a small model learns much sooner. In a search by halving, 4, 8 and unigram
# pieces fell behind, and 24 ended level and was slower. Subword sampling, R-Drop and source word dropout lost.
tokeniser: {auto_factor: 16}
model: {layers: 2, dim: 128, ffn: 384, heads: 4, dropout: 0.1, attention_dropout: 0, share_embeddings: true}
train:
  optimiser: muon
  schedule: cooldown
  lr: 4e-3
  warmup: 200
  weight_decay: 0.3
  label_smoothing: 0.1
  batch_tokens: 2048
  accumulate: 1
  max_updates: 5k
  validate_every: 500
  stop_on: chrf++
decode: {length_penalty: 1.5}
