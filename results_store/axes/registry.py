"""The axes, by their keys in a grid. One that is not listed gets a label, a question and a plot from its key."""

from collections.abc import Sequence
from functools import cache

from preprocess.text.sizes import magnitude
from results_store.axes.axis import Axis, AxisQuestion, Pairs, Plot, against_previous

SCRIPT, VOCAB, TEMPERATURE, DIRECTION = "script", "vocab", "temperature", "direction"
EXAMPLES, SHARE, PAIRS, WITHOUT, EXTEND = "examples", "share", "data.pairs", "data.without", "tokeniser.extend"
PARENT_LANGUAGES, RATIO, START, DENOISE = "parent.languages", "synthetic.ratio", "start", "data.denoise"
CHECKPOINT, LORA_RANK = "checkpoint", "lora.rank"


def _against_one_way(axis: Axis, values: Sequence[str]) -> Pairs:
    one_way = min(values, key=lambda value: value == "both")
    return [(value, one_way) for value in values if value != one_way]


def _share_words(value: str) -> str:
    return f"{magnitude(value):.0%} of words switched" if 0 <= magnitude(value) <= 1 else f"share switched {value}"


AXES: dict[str, Axis] = {
    SCRIPT: Axis(
        label="script",
        plain="original",
        question=AxisQuestion("Does transliteration help?", name="transliteration", within=(EXAMPLES, CHECKPOINT)),
        phrase=lambda value: f"the {value.title()} script",
        phrases={"original": "the original script", "uroman": "uroman's romanisation"},
        cell=lambda value: value if value in ("original", "uroman") else value.title(),
        heading="{} script",
        shapes_vocabulary=True,
    ),
    VOCAB: Axis(
        label="vocabulary",
        question=AxisQuestion("Which vocabulary suits each language?", pairs=None),
        phrase="{} vocabulary pieces".format,
        phrases={
            "char": "a character vocabulary",
            "bytes": "a byte vocabulary",
            "auto": "a vocabulary sized to the data",
        },
        cell=lambda value: "characters" if value == "char" else value,
        is_size=True,
        shapes_vocabulary=True,
    ),
    TEMPERATURE: Axis(label="temperature", heading="T={}", shapes_vocabulary=True),
    EXAMPLES: Axis(
        label="examples",
        plain="0",
        order=magnitude,
        question=AxisQuestion("What do more examples buy?", against_previous, within=(SCRIPT, CHECKPOINT)),
        plot=Plot(
            name="fewshot",
            caption="against the number of examples for fine-tuning",
            lines=VOCAB,
            panels=(SCRIPT, EXTEND, CHECKPOINT),
            chooses_whole_lines=True,
            is_curve=True,
        ),
        phrase="{} examples".format,
        phrases={"0": "no examples", "all": "all the examples"},
        heading="{} examples",
        is_size=True,
        is_amount=True,
        is_sample=True,
    ),
    SHARE: Axis(
        label="share switched",
        order=magnitude,
        plot=Plot(
            name="switching",
            caption="as a growing share of each sentence is in another script",
            panels=(SCRIPT, VOCAB, TEMPERATURE, CHECKPOINT),
            scale="linear",
            chooses_whole_lines=True,
            is_curve=True,
        ),
        phrase=_share_words,
        is_amount=True,
    ),
    PAIRS: Axis(
        label="training pairs",
        plain="all",
        order=magnitude,
        question=AxisQuestion("What does more data buy?", against_previous, within=(SCRIPT,)),
        plot=Plot(
            name="data-pairs",
            caption="against the amount of data",
            panels=(SCRIPT, DIRECTION),
            scale="log",
            is_curve=True,
        ),
        phrase="{} training pairs".format,
        is_size=True,
        is_amount=True,
        is_sample=True,
        selects_data=True,
        shapes_vocabulary=True,
    ),
    WITHOUT: Axis(
        label="data left out",
        plain="none",
        question=AxisQuestion("What does leaving data out cost?", within=(EXAMPLES, SCRIPT)),
        plot=Plot(name="data-without", caption="with data left out", panels=(SCRIPT, DIRECTION)),
        phrase="the data without {}".format,
        phrases={"none": "all the data"},
        is_amount=True,
        selects_data=True,
        shapes_vocabulary=True,
        has_language_codes=True,
    ),
    DIRECTION: Axis(
        label="direction",
        question=AxisQuestion("Does training both ways help?", _against_one_way, within=(EXAMPLES,)),
        phrase=lambda value: "training both ways" if value == "both" else "training one way",
        cell=lambda value: "both ways" if value == "both" else value.replace("to-", "into ").replace("from-", "from "),
        has_language_codes=True,
    ),
    EXTEND: Axis(
        label="added pieces",
        plain="0",
        question=AxisQuestion("Does extending the vocabulary help?", within=(EXAMPLES, SCRIPT), needs_training=True),
        phrase="{} added pieces".format,
        phrases={"0": "the parent's vocabulary"},
        is_size=True,
        shapes_vocabulary=True,
    ),
    RATIO: Axis(
        label="ratio of synthetic to real pairs",
        plain="0",
        order=magnitude,
        question=AxisQuestion("Does synthetic data help?", name="synthetic", within=(SCRIPT,)),
        plot=Plot(name="synthetic", caption="against the amount of synthetic data", panels=(SCRIPT, DIRECTION)),
        phrase="{} synthetic pairs per real pair".format,
        heading="ratio {}",
        phrases={
            "0": "real pairs alone",
            "1": "as many synthetic pairs as real ones",
            "all": "all the synthetic pairs",
        },
    ),
    DENOISE: Axis(
        label="words deleted from copies",
        plain="0",
        question=AxisQuestion("Do noised copies of monolingual text help?", within=(SCRIPT,)),
        phrase="noised copies at a rate of {}".format,
        phrases={"0": "no noised copies"},
    ),
    CHECKPOINT: Axis(
        label="checkpoint",
        question=AxisQuestion("Which checkpoint suits each language?", pairs=None),
        phrase="the checkpoint {}".format,
    ),
    LORA_RANK: Axis(
        label="LoRA rank",
        plain="0",
        order=magnitude,
        question=AxisQuestion(
            "How does LoRA compare with fine-tuning all weights?",
            name="lora",
            within=(EXAMPLES, CHECKPOINT),
            needs_training=True,
        ),
        phrase="LoRA of rank {}".format,
        phrases={"0": "full fine-tuning"},
        cell=lambda value: "none" if value == "0" else value,
    ),
    START: Axis(label="start", phrases={"parent": "starting from the parent", "scratch": "starting from scratch"}),
    "synthetic.decode": Axis(label="teacher's decoding"),
    "synthetic.share": Axis(label="share of synthetic pairs"),
    "synthetic.tag": Axis(label="tag on synthetic pairs"),
    PARENT_LANGUAGES: Axis(label="parent's languages", has_language_codes=True),
    "tokeniser.type": Axis(
        label="tokeniser",
        phrase="a {} tokeniser".format,
        phrases={"bpe": "BPE"},
        cell=lambda value: "BPE" if value == "bpe" else value,
        shapes_vocabulary=True,
    ),
    "tokeniser.auto_factor": Axis(label="vocabulary factor", shapes_vocabulary=True),
    "tokeniser.sampling": Axis(label="subword sampling"),
    "model.byte_fallback": Axis(label="byte fallback", shapes_vocabulary=True),
    "model.dim": Axis(label="model width"),
    "model.ffn": Axis(label="feed-forward width"),
    "model.heads": Axis(label="attention heads"),
    "model.share_embeddings": Axis(label="shared embeddings"),
    "model.normalise_before": Axis(label="pre-normalisation"),
    "model.layerdrop": Axis(label="LayerDrop"),
    "train.lr": Axis(label="learning rate"),
    "train.warmup": Axis(label="warm-up"),
    "train.betas": Axis(label="Adam's betas"),
    "train.eps": Axis(label="Adam's epsilon"),
    "train.batch_tokens": Axis(label="batch size"),
    "train.mix_lengths": Axis(label="batches of mixed lengths"),
    "train.accumulate": Axis(label="batches per update"),
    "train.validate_every": Axis(label="validation interval"),
    "train.max_updates": Axis(label="update limit"),
    "train.clip_norm": Axis(label="gradient clipping"),
    "train.average": Axis(label="averaged checkpoints"),
    "train.stop_on": Axis(label="stopping metric"),
    "decode.beam": Axis(label="beam size"),
    "decode.mbr": Axis(
        label="MBR candidates",
        plain="0",
        question=AxisQuestion("Does MBR decoding help?"),
        phrase="MBR among {} samples".format,
        phrases={"0": "beam search"},
    ),
    "decode.no_repeat": Axis(
        label="run that may not repeat",
        plain="0",
        question=AxisQuestion("Does forbidding repeats help?"),
        phrase="no run of {} tokens repeated".format,
        phrases={"0": "repeats allowed"},
    ),
    "clean.punctuation": Axis(label="punctuation normalisation", shapes_vocabulary=True),
    "bleu.tokenize": Axis(label="BLEU tokeniser", changes_scoring=True),
}
"""A report asks their questions in this order."""


@cache
def axis_of(key: str) -> Axis:
    section, _, name = key.rpartition(".")
    if key in AXES:
        return AXES[key]
    if key.startswith("parent."):
        inherited = axis_of(key.removeprefix("parent."))
        return Axis(label=f"parent's {inherited.label}", has_language_codes=inherited.has_language_codes)
    if section == "bleu":
        return Axis(label=f"BLEU {name.replace('_', ' ')}", changes_scoring=True)
    return Axis(label=name.replace("_", " "), shapes_vocabulary=section in ("clean", "data"))
