"""The baseline: fairseq's own commands, with the paper's flags."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.support.measuring import run_quietly
from preprocess.tokens.vocabulary import SPECIALS, Vocabulary
from trainables.decoding.translator import GREEDY
from trainables.engines.engine import TAG
from trainables.settings import DecodeSettings, ModelSettings, TrainSettings


class Rate(NamedTuple):
    """The target tokens and the updates of one second."""

    tokens: float
    updates: float


def fairseq(tool: str) -> list[str]:
    """Return the command of a tool, which prints its peak GPU memory as it ends.

    It avoids cuDNN's attention, which would slow the baseline down by planning anew for every shape.
    """
    start = (
        f"import torch, fairseq_cli.{tool} as tool; torch.backends.cuda.enable_cudnn_sdp(False); tool.cli_main(); "
        "print(f'at most {torch.cuda.max_memory_reserved() / 1e9:.1f} GB')"
    )
    return [sys.executable, "-u", "-c", start]


def training_flags(model: ModelSettings, train: TrainSettings) -> list[str]:
    shape = " ".join(
        f"--{side}-layers {model.layers} --{side}-embed-dim {model.dim} --{side}-ffn-embed-dim {model.ffn} "
        f"--{side}-attention-heads {model.heads} --{side}-normalize-before"
        for side in ("encoder", "decoder")
    )
    sharing = "--share-all-embeddings" if model.share_embeddings else ""
    return (
        f"--arch transformer {shape} --layernorm-embedding --dropout {model.dropout} "
        f"--attention-dropout {model.attention_dropout} {sharing} "
        f"--optimizer adam --adam-betas ({train.betas[0]},{train.betas[1]}) --adam-eps {train.eps} --lr {train.lr} "
        f"--lr-scheduler inverse_sqrt --warmup-updates {train.warmup} --criterion label_smoothed_cross_entropy "
        f"--label-smoothing {train.label_smoothing} --max-tokens {train.batch_tokens} --update-freq {train.accumulate}"
    ).split()


def whole_trial_flags(train: TrainSettings) -> list[str]:
    """Validate and save as lexgrid does, and at no epoch's end; start no workers for an epoch of a few batches."""
    search = json.dumps({"beam": 1, "max_len_a": GREEDY.max_length_ratio, "max_len_b": GREEDY.max_length_extra})
    flags = (
        f"--max-update {train.max_updates} --save-interval-updates {train.validate_every} --keep-interval-updates 1 "
        f"--validate-interval-updates {train.validate_every} --validate-interval 100000 --save-interval 100000 "
        "--no-epoch-checkpoints --num-workers 0 --log-interval 100 "
        "--fp16-init-scale 4 --max-tokens-valid 16384 --eval-bleu --eval-bleu-remove-bpe sentencepiece "
        "--best-checkpoint-metric bleu --maximize-best-checkpoint-metric --eval-bleu-args"
    )
    return [*flags.split(), search]


def binarise(folder: Path, vocabulary: Vocabulary, split: str, sources: Sequence[str], targets: Sequence[str]) -> Path:
    """Write fairseq's data folder with lexgrid's vocabulary, so that both sides see the same tokens."""
    folder.mkdir(parents=True, exist_ok=True)
    pieces = [*vocabulary.pieces[len(SPECIALS) :], TAG]
    (folder / "dict.txt").write_text("".join(f"{piece} 1\n" for piece in pieces), encoding="utf-8")
    for side, lines, start in (("src", sources, [TAG]), ("tgt", targets, [])):
        spelt = (" ".join([*start, *(vocabulary.pieces[n] for n in ids)]) + "\n" for ids in vocabulary.encode(lines))
        (folder / f"text.{side}").write_text("".join(spelt), encoding="utf-8")
    for copied in folder.glob("bin/dict.*"):  # those of another split, which fairseq will not overwrite
        copied.unlink()
    flags = f"-s src -t tgt --{split}pref text --srcdict dict.txt --joined-dictionary --destdir bin"
    run_quietly([*fairseq("preprocess"), *flags.split()], folder)
    return folder / "bin"


def training_rate(data: Path, flags: Sequence[str], every: int, intervals: int) -> Rate:
    """Time the updates after the first `every`, with no validation, checkpoint or end of an epoch."""
    options = f"--disable-validation --no-save --log-format json --log-interval {every} --save-dir {data}/none"
    command = [*fairseq("train"), str(data), *flags, *options.split(), "--max-update", str(every * (intervals + 1))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        lines = [(time.perf_counter(), line) for line in process.stdout or ()]
    logged = [(at, json.loads(line[line.index("{") :])) for at, line in lines if "train_inner" in line]
    logged = [(at, entry) for at, entry in logged if "wpb" in entry]
    if len(logged) != intervals + 1:
        raise RuntimeError("".join(line for _, line in lines[-30:]))
    elapsed = logged[-1][0] - logged[0][0]
    return Rate(every * sum(float(entry["wpb"]) for _, entry in logged[1:]) / elapsed, every * intervals / elapsed)


def generate(data: Path, model: Path, decode: DecodeSettings, flags: Sequence[str]) -> tuple[float, list[str]]:
    """Return the seconds by fairseq's own timer, which leaves out loading and detokenising, and the hypotheses."""
    limit = f"--max-len-a {decode.max_length_ratio} --max-len-b {decode.max_length_extra}"
    # At the default multiple of eight, fairseq drops the sentences of the last batch.
    options = f"--beam {decode.beam} {limit} --post-process sentencepiece --required-batch-size-multiple 1"
    output = run_quietly([*fairseq("generate"), data, "--path", model, *options.split(), *flags])
    ((count, per_second),) = re.findall(r"Translated ([\d,]+) sentences .* \(([\d.]+) sentences/s", output)
    found = sorted((int(number), text) for number, text in re.findall(r"^D-(\d+)\t\S+\t(.*)$", output, re.MULTILINE))
    return int(count.replace(",", "")) / float(per_second), [" ".join(text.split()) for _, text in found]
