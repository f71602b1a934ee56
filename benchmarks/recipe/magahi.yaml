# The recipe's run in docs/performance.md, from local copies of the corpora. It takes half an hour of one core.
extends: low-resource.yaml
corpora:
  mag:
    train: {source: ../../../shared/data/seed/mag_Deva.gz, target: ../../../shared/data/seed/eng_Latn.gz}
    dev:
      source: ../../../shared/data/flores200/dev/mag_Deva.dev
      target: ../../../shared/data/flores200/dev/eng_Latn.dev
    test:
      source: ../../../shared/data/flores200/devtest/mag_Deva.devtest
      target: ../../../shared/data/flores200/devtest/eng_Latn.devtest
experiments:
  bilingual: {kind: bilingual, languages: [mag], grid: {vocab: [4k]}}
