# A recipe for a few thousand sentence pairs, on a laptop. It has no corpora: extend it, and give an experiment
# `vocab: [auto]`. It was tuned on Magahi into English; see docs/example.md. A model takes 25 to 40 minutes of one core.
# A change to this file retrains every study that extends it, so a better recipe needs a new name.
metrics: [chrf++, bleu]
tokeniser: {auto_factor: 16}  # longer pieces than the default's, which a small model learns much sooner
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
