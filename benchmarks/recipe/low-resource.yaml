# A recipe for a few thousand sentence pairs on a laptop; see docs/performance.md. It has no corpora.
# It is not among the shipped grids, since a change to one of those would retrain the studies that extend it.
metrics: [chrf++, bleu]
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
