# The bilingual study of Maillard et al. (2023) for five Indian languages, on a laptop. Its addresses are untried.
# Seed and FLORES-200 are by the NLLB Team, under CC BY-SA 4.0. Any source can be replaced by a local file with --set.
# That paper's 1k and 3k subsets are its own, and `data.pairs` draws others. A launch drops the misaligned stretches of
# two files: 599 Meitei pairs, and 295 of Kashmiri in Devanagari.
extends: low-resource.yaml
target: en
published: maillard-etal-2023

corpora:
  bho_Deva:
    train: &train
      source: https://raw.githubusercontent.com/openlanguagedata/seed/4584967/seed/bho_Deva
      target: https://raw.githubusercontent.com/openlanguagedata/seed/4584967/seed/eng_Latn
    dev: &dev
      source: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/dev/bho_Deva.dev
      target: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/dev/eng_Latn.dev
    test: &test
      source: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/devtest/bho_Deva.devtest
      target: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/devtest/eng_Latn.devtest
  mag_Deva:
    train: {<<: *train, source: "https://raw.githubusercontent.com/openlanguagedata/seed/4584967/seed/mag_Deva"}
    dev: {<<: *dev, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/dev/mag_Deva.dev"}
    test: {<<: *test, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/devtest/mag_Deva.devtest"}
  hne_Deva:
    train: {<<: *train, source: "https://raw.githubusercontent.com/openlanguagedata/seed/4584967/seed/hne_Deva"}
    dev: {<<: *dev, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/dev/hne_Deva.dev"}
    test: {<<: *test, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/devtest/hne_Deva.devtest"}
  mni_Beng:
    train: {<<: *train, source: "https://raw.githubusercontent.com/openlanguagedata/seed/4584967/seed/mni_Beng"}
    dev: {<<: *dev, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/dev/mni_Beng.dev"}
    test: {<<: *test, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/devtest/mni_Beng.devtest"}
  kas_Arab:
    train: {<<: *train, source: "https://raw.githubusercontent.com/openlanguagedata/seed/4584967/seed/kas_Arab"}
    dev: {<<: *dev, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/dev/kas_Arab.dev"}
    test: {<<: *test, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/devtest/kas_Arab.devtest"}
  kas_Deva:
    train: {<<: *train, source: "https://raw.githubusercontent.com/openlanguagedata/seed/4584967/seed/kas_Deva"}
    dev: {<<: *dev, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/dev/kas_Deva.dev"}
    test: {<<: *test, source: "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz::flores200_dataset/devtest/kas_Deva.devtest"}

experiments:
  bilingual:  # that paper's Tables 5 and 6
    kind: bilingual
    languages: [bho_Deva, mag_Deva, hne_Deva, mni_Beng, kas_Arab, kas_Deva]
    grid: {vocab: [auto], direction: [to-en, from-en], data.pairs: [1k, 3k, all]}
  multilingual:  # three close languages in one script
    kind: multilingual
    languages: [bho_Deva, mag_Deva, hne_Deva]
    grid: {vocab: [auto], direction: [to-en, from-en]}
  kashmiri:  # one language in two scripts, which uroman brings together
    kind: multilingual
    languages: [kas_Arab, kas_Deva]
    grid: {vocab: [auto], script: [original, uroman]}
