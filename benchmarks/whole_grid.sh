#!/usr/bin/env bash
# The ten trials of whole_grid.py with the stock tools, two at a time. Usage: whole_grid.sh CORPORA FAIRSEQ_TRAIN_FLAGS...
set -euo pipefail
export data=$1 flags="${*:2}" text="python $(dirname "$0")/support/stock_text.py" OMP_NUM_THREADS=1

clean() {
  gz=$([ "$2" = train ] && echo .gz || true)
  $text clean "$1" "$2" "$data/$1-en/$2.$1$gz" "$data/$1-en/$2.en$gz" .
}

prepare() {
  files="$1.$2/train.raw.src train.src $1.$2/train.raw.tgt train.tgt" dev="" test=""
  for language in ${1//+/ }; do
    for split in dev test; do files+=" $split.$language.$2 $split.$language.src $split.$language.en $split.$language.tgt"; done
    dev+=",dev.$language" test+=",test.$language"
  done
  $text learn "$1" "$2" 1000 1.5 . "$1.$2"
  $text encode "$1.$2" $files
  cd "$1.$2"
  fairseq-preprocess -s src -t tgt --trainpref train --validpref "${dev#,}" --testpref "${test#,}" --joined-dictionary
}

trial() {
  search="--beam 1 --max-len-a 3 --max-len-b 10 --post-process sentencepiece --required-batch-size-multiple 1"
  fairseq-train "$1.$2/data-bin" $flags --cpu --seed "$3" --save-dir "$1.$2/$3" --max-update 200 \
    --combine-valid-subsets --upsample-primary 1 \
    --save-interval-updates 100 --validate-interval 1000 --save-interval 1000 --no-epoch-checkpoints --num-workers 0 \
    --eval-bleu --eval-bleu-args '{"beam": 1, "max_len_a": 3, "max_len_b": 10}' --eval-bleu-remove-bpe sentencepiece \
    --best-checkpoint-metric bleu --maximize-best-checkpoint-metric --no-save-optimizer-state
  number=0
  for language in ${1//+/ }; do
    fairseq-generate "$1.$2/data-bin" --path "$1.$2/$3/checkpoint_best.pt" --cpu $search --gen-subset "test${number#0}" \
      --scoring sacrebleu > "$1.$2/$3/$language.out"
    number=$((number + 1))
  done
}

export -f clean prepare trial
each() { xargs -P2 -L1 bash -ec "$1"' "$@"' _; }
models=$'gu+hi+ne original\ngu+hi+ne devanagari\ngu original\ngu devanagari\nhi original'
printf '%s\n' {hi,gu,ne}\ {train,dev,test} | each clean
echo "$models" | each prepare
echo "$models" | sed 's/.*/& 1\n& 2/' | each trial
