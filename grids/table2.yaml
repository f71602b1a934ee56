# Table 2 of Sannigrahi and Bawden (2023): 36 bilingual and 90 multilingual trainings. See docs/paper.md.
# The model and its training are lexgrid's defaults. Any source can be replaced by a local file with --set.
# From the authors' scripts, where the paper is silent: pre-norm layers, an embedding layer norm, untied embeddings,
# dropout, Adam's settings, the schedule, label smoothing, the batch and beam sizes, and the cleaning rules. A source has
# a tag for the target language and none for its own, which lets a model read an unseen language.
# The addresses come from those scripts and from public indexes.
target: en
seeds: [1, 2, 3]
clean: {min_words: 2, max_ratio: 3.3333, drop_identical: true, drop_braces: true, min_script_share: 0.5}
train: {precision: auto}  # bf16 where that is native; the authors trained in fp32
resources: {gpu: 1}
published: sannigrahi-bawden-2023

corpora:
  gu:
    train:
      bible: &wmt19 {file: "http://data.statmt.org/wmt19/translation-task/bible.gu-en.tsv.gz", columns: [1, 2], header: false, skip_ragged: true}
      wiki: {<<: *wmt19, file: "http://data.statmt.org/wmt19/translation-task/wikipedia.gu-en.tsv.gz"}
      govin: {<<: *wmt19, file: "http://data.statmt.org/wmt19/translation-task/govin-clean.gu-en.tsv.gz"}
      localisation: {<<: *wmt19, file: "http://data.statmt.org/wmt19/translation-task/opus.gu-en.tsv.gz"}
      wikititles: {<<: *wmt19, file: "http://data.statmt.org/wikititles/v1/wikititles-v1.gu-en.tsv.gz"}
    dev:  # Table 1 names WMT19's sets, but its sizes and the scripts are FLORES-101's
      source: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/dev/guj.dev
      target: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/dev/eng.dev
    test:
      source: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/devtest/guj.devtest
      target: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/devtest/eng.devtest
  hi:
    train:
      iitb:
        source: https://www.cfilt.iitb.ac.in/~parallelcorp/iitb_en_hi_parallel/iitb_corpus_download/parallel.zip::parallel-n/IITB.en-hi.hi
        target: https://www.cfilt.iitb.ac.in/~parallelcorp/iitb_en_hi_parallel/iitb_corpus_download/parallel.zip::parallel-n/IITB.en-hi.en
      hindencorp:  # its repository has changed the form of its addresses
        file: https://lindat.mff.cuni.cz/repository/server/api/core/bitstreams/handle/11858/00-097C-0000-0023-625F-0/hindencorp05.plaintext.gz
        also_at: https://lindat.mff.cuni.cz/repository/xmlui/bitstream/handle/11858/00-097C-0000-0023-625F-0/hindencorp05.plaintext.gz
        format: tsv
        columns: [5, 4]
        header: false
        skip_ragged: true
      wikititles: {<<: *wmt19, file: "https://www.statmt.org/wmt14/wiki-titles.tgz::wiki/hi-en/wiki-titles.hi-en", separator: "|||"}
    dev:  # WMT14's sets, as IITB distributes them
      source: https://www.cfilt.iitb.ac.in/~parallelcorp/iitb_en_hi_parallel/iitb_corpus_download/dev_test.zip::dev_test/dev.hi
      target: https://www.cfilt.iitb.ac.in/~parallelcorp/iitb_en_hi_parallel/iitb_corpus_download/dev_test.zip::dev_test/dev.en
    test:
      source: https://www.cfilt.iitb.ac.in/~parallelcorp/iitb_en_hi_parallel/iitb_corpus_download/dev_test.zip::dev_test/test.hi
      target: https://www.cfilt.iitb.ac.in/~parallelcorp/iitb_en_hi_parallel/iitb_corpus_download/dev_test.zip::dev_test/test.en
  ne:
    train:
      bible: {opus: bible-uedin/v1}
      ted2020: {opus: TED2020/v1}
      qed: {opus: QED/v2.0a}
      globalvoices: {opus: GlobalVoices/v2018q4}
      gnome: {opus: GNOME/v1}  # the scripts seem to add none of it; --set corpora.ne.train.gnome=null
      kde: {opus: KDE4/v2}
    dev:
      source: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/dev/npi.dev
      target: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/dev/eng.dev
    test:
      source: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/devtest/npi.devtest
      target: https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz::flores101_dataset/devtest/eng.devtest

experiments:
  bilingual:  # Table 2a
    kind: bilingual
    languages: [gu, hi, ne]
    grid: {script: [original, devanagari], vocab: [4k, 8k, 10k]}
  multilingual:  # Table 2b
    kind: multilingual
    languages: [gu, hi, ne]
    grid: {script: [original, devanagari], vocab: [char, 4k, 8k, 16k, 32k], temperature: [1.2, 1.5, 1.8]}
