"""Whether fine-tuning a pretrained model beats that model as it is."""

from collections.abc import Iterator, Sequence

from results_store.analysis.seed_groups import SeedGroup
from results_store.axes.registry import EXAMPLES, LORA_RANK, SCRIPT, axis_of
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Alternative, Contrast
from results_store.report.conclusions.questions import Question


def tuning_questions(settings: Sequence[SeedGroup]) -> Iterator[Question]:
    """Yield a question for each experiment that fine-tunes, with a contrast for each rank and number of examples."""
    every = [each for each in settings if each.evidence and each.evidence[0].pretrained]
    plain = grouped((each for each in every if each.evidence[0].is_fixed), _place)
    tuned = (each for each in every if each.first.trains and _place(each) in plain)
    for experiment, own in grouped(tuned, lambda each: each.first.experiment).items():
        alike = grouped(own, lambda each: (_place(each), _how(each))).values()
        contrasts = [_contrast(rivals, plain[_place(rivals[0])]) for rivals in alike]
        yield Question(f"{experiment}/fine-tuning", f"Does fine-tuning help? ({experiment})", contrasts)


def _contrast(tuned: Sequence[SeedGroup], plain: Sequence[SeedGroup]) -> Contrast:
    """Children without examples may repeat the model as it is. Where it decodes as the tuned do, it stands alone."""
    decodings = [each.decoding for each in tuned]
    own = [each for each in plain if each.decoding in decodings] or plain
    distinct = [same[0] for same in grouped(own, lambda each: str(each.decoding)).values()]
    return Alternative(_how(tuned[0]), tuned), Alternative("the untuned model", distinct)


def _place(setting: SeedGroup) -> tuple[object, ...]:
    first = setting.first
    return setting.evidence[0].pretrained, first.language, first.scope, setting.value(SCRIPT), setting.scorer


def _how(setting: SeedGroup) -> str:
    """Name the fine-tuning by its record, as its rank need not be an axis."""
    evidence = setting.evidence[0]
    assert evidence.model
    how = axis_of(LORA_RANK).words(str(evidence.model.settings.get("lora", {}).get("rank", 0)))
    if "examples" in evidence.model.settings:
        how += f" on {axis_of(EXAMPLES).words(setting.value(EXAMPLES))}"
    return how if evidence.origin == evidence.stored_model.digest else f"{how} after an earlier fine-tuning"
