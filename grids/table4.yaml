# Table 4 and Figure 7: each model of Table 2b on Marathi and Bengali; 180 evaluations and 720 fine-tunings.
# It includes table2, whose models it reuses; `--only fewshot` skips the bilingual ones. JW300 is no longer distributed.
# The paper names no versions of the OPUS corpora. Each `limit` is the size in its text, which differs from Table 1's.
extends: table2.yaml

corpora:
  mr:
    limit: 140k
    train:
      bible: {opus: bible-uedin/v1}
      ted2020: {opus: TED2020/v1}
      pmindia: &pmindia {file: "http://data.statmt.org/pmindia/v1/parallel/pmindia.v1.mr-en.tsv", columns: [2, 1], header: false, skip_ragged: true}
      wikimatrix: &wikimatrix
        file: https://dl.fbaipublicfiles.com/laser/WikiMatrix/v1/WikiMatrix.en-mr.tsv.gz
        columns: [3, 2]
        header: false
        skip_ragged: true
        min_score: {column: 1, value: 1.04}  # lexgrid's choice; the paper names no threshold
      pib:  # reported to be misaligned, and not checked; --set corpora.mr.train.pib=null leaves it out
        source: http://preon.iiit.ac.in/~jerin/resources/datasets/pib-v0.tar::pib/en-mr/train.mr
        target: http://preon.iiit.ac.in/~jerin/resources/datasets/pib-v0.tar::pib/en-mr/train.en
    dev:
      source: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/dev/mar.dev
      target: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/dev/eng.dev
    test:
      source: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/devtest/mar.devtest
      target: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/devtest/eng.devtest
  bn:  # Table 1 writes `be`
    limit: 75k
    train:
      alt: {opus: ALT/v20191206}
      opensubtitles: {opus: OpenSubtitles/v2018}
      tanzil: {opus: Tanzil/v1}
      ted2020: {opus: TED2020/v1}
      pmindia: {<<: *pmindia, file: "http://data.statmt.org/pmindia/v1/parallel/pmindia.v1.bn-en.tsv"}
      wikimatrix: {<<: *wikimatrix, file: "https://dl.fbaipublicfiles.com/laser/WikiMatrix/v1/WikiMatrix.bn-en.tsv.gz", columns: [2, 3]}
      pib:
        source: http://preon.iiit.ac.in/~jerin/resources/datasets/pib-v0.tar::pib/bn-en/train.bn
        target: http://preon.iiit.ac.in/~jerin/resources/datasets/pib-v0.tar::pib/bn-en/train.en
    dev:
      source: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/dev/ben.dev
      target: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/dev/eng.dev
    test:
      source: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/devtest/ben.devtest
      target: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/devtest/eng.devtest

experiments:
  fewshot:  # validates once an epoch with patience 10, as every fewshot experiment does unless told otherwise
    kind: fewshot
    parent: multilingual
    languages: [mr, bn]
    grid: {examples: [0, 500, 1k, 10k, all]}
