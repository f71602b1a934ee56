# A study in miniature that needs no download: names of places, languages and currencies, into English.
# A model learns from Gujarati and Hindi. Can it read Bengali and Punjabi, if all four are written in one script?
target: en
corpora:
  gu: &names {train: {builtin: names}, dev: {builtin: names}, test: {builtin: names}}
  hi: *names
  bn: *names
  pa: *names
seeds: [1, 2, 3]

# Names are a word or two, so models read characters and BLEU counts characters.
bleu: {tokenize: char}
model: {layers: 2, dim: 64, ffn: 128, heads: 4, dropout: 0, attention_dropout: 0, share_embeddings: true}
train:
  optimiser: muon
  schedule: cooldown
  lr: 8e-3
  warmup: 40
  label_smoothing: 0.1
  batch_tokens: 768
  accumulate: 1
  max_updates: 300
  validate_every: 100
decode: {beam: 2}

experiments:
  bilingual:
    kind: bilingual
    languages: [gu]
    grid: {script: [original], vocab: [char]}
  multilingual:
    kind: multilingual
    languages: [gu, hi]
    grid: {script: [original, devanagari], vocab: [char], temperature: [5]}
  fewshot:
    kind: fewshot
    parent: multilingual
    languages: [bn, pa]
    grid: {examples: [0, 500]}
    tokeniser: {extend: 100}  # the examples also teach the model the letters that it lacks
    train: {lr: 3e-3, warmup: 5, max_updates: 40, validate_every: 40}

tables:
  unseen:
    caption: Two languages that the multilingual model has not seen.
    rows:
      Own script, zero-shot: fewshot,script=original,examples=0
      Devanagari, zero-shot: fewshot,script=devanagari,examples=0
      Own script, 500 examples: fewshot,script=original,examples=500
      Devanagari, 500 examples: fewshot,script=devanagari,examples=500
