# A study in miniature that needs no download: names of places, languages and currencies, into English.
target: en
corpora:
  gu: &names {train: {builtin: names}, dev: {builtin: names}, test: {builtin: names}}
  hi: *names
  ne: *names
  mr: *names
seeds: [1, 2]

# Names are a word or two, so models read characters and BLEU counts characters.
bleu: {tokenize: char}
model: {layers: 2, dim: 64, ffn: 128, heads: 4, dropout: 0, attention_dropout: 0, share_embeddings: true}
train: {lr: 8e-3, warmup: 60, batch_tokens: 768, accumulate: 1, label_smoothing: 0.1, validate_every: 150, patience: 2, max_updates: 600}
decode: {beam: 2}

experiments:
  bilingual:  # the scripts tie: for one language and characters, transliteration only renames the letters
    kind: bilingual
    languages: [gu]
    grid: {script: [original, devanagari], vocab: [char]}
  multilingual:
    kind: multilingual
    languages: [gu, hi, ne]
    grid: {script: [original, devanagari], vocab: [char], temperature: [5]}
  fewshot:
    kind: fewshot
    parent: multilingual
    languages: [mr]
    grid: {examples: [0, 500]}
    train: {lr: 2e-3, warmup: 10, validate_every: 30, max_updates: 60}
