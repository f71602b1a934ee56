# An entry to AmericasNLP 2021, from Spanish into nine Indigenous languages, on a laptop; see docs/shared-task.md.
# Its addresses are untried. The task's repository names the sources to cite, and states no licence.
#
# What each choice changed in dev chrF, from one seed of a bare training loop: 16k pieces in place of 4k +1.6 (32k lost
# 0.3 of that), 12k updates in place of 4k +1.3, `max_words` +0.3. English-Aymara pairs (-0.1), `direction: both` (-0.9)
# and subword sampling (-1.6) lost. The model with noised copies is 1.5 behind the other, and averaging the two loses.
extends: low-resource.yaml
target: es
metrics: [chrf, bleu]
published: vazquez-etal-2021
clean: {max_words: 40}
model: {layers: 3, dim: 192, ffn: 512, dropout: 0.15}
train: {batch_tokens: 4096, mix_lengths: true, max_updates: 22k, validate_every: 2750, stop_on: chrf}
decode: {no_repeat: 3}

experiments:
  base:
    kind: multilingual
    languages: &nine [aym, bzd, cni, gn, hch, nah, oto, shp, tar]
    grid: {vocab: [16k], direction: [from-es], temperature: [3], data.denoise: [0, 0.2]}
  entry:
    kind: ensemble
    parent: base
    over: [data.denoise]
    method: mbr
    decode: {mbr: 48, mbr_length: dev}
    resources: {cpu: 2}
  copy: {kind: copy, languages: *nine, direction: from-es}

corpora:
  aym:
    train:
      source: &aym https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/aymara-spanish/train.aym
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/aymara-spanish/train.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/aymara-spanish/dev.aym
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/aymara-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.aym
      target: &test https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.es
  bzd:
    train:
      source: &bzd https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/bribri-spanish/train.bzd
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/bribri-spanish/train.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/bribri-spanish/dev.bzd
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/bribri-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.bzd
      target: *test
  cni:
    train:
      source: &cni https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/ashaninka-spanish/train.cni
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/ashaninka-spanish/train.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/ashaninka-spanish/dev.cni
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/ashaninka-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.cni
      target: *test
  gn:
    train:
      source: &gn https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/guarani-spanish/train.gn
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/guarani-spanish/train.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/guarani-spanish/dev.gn
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/guarani-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.gn
      target: *test
  hch:
    name: Wixarika
    train:
      source: &hch https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/wixarika-spanish/train.hch
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/wixarika-spanish/train.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/wixarika-spanish/dev.hch
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/wixarika-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.hch
      target: *test
  nah:
    train:
      source: &nah https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/nahuatl-spanish/train.nah
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/nahuatl-spanish/train.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/nahuatl-spanish/dev.nah
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/nahuatl-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.nah
      target: *test
  oto:
    name: Hñähñu
    train:
      source: &oto https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/h%C3%B1%C3%A4h%C3%B1u-spanish/train.oto
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/h%C3%B1%C3%A4h%C3%B1u-spanish/train.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/h%C3%B1%C3%A4h%C3%B1u-spanish/dev.oto
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/h%C3%B1%C3%A4h%C3%B1u-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.oto
      target: *test
  shp:
    train:
      source: &shp https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/shipibo_konibo-spanish/train.shp
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/shipibo_konibo-spanish/train.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/shipibo_konibo-spanish/dev.shp
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/shipibo_konibo-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.shp
      target: *test
  tar:
    name: Rarámuri
    train:
      source: &tar https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/raramuri-spanish/train_nontok.tar
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/raramuri-spanish/train_nontok.es
    dev:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/raramuri-spanish/dev.tar
      target: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/data/raramuri-spanish/dev.es
    test:
      source: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c/test_data/test.tar
      target: *test

# The noised copies of `data.denoise` are made of the training text itself.
monolingual: {aym: *aym, bzd: *bzd, cni: *cni, gn: *gn, hch: *hch, nah: *nah, oto: *oto, shp: *shp, tar: *tar}
