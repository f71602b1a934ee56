"""What a reader must know before trusting a table's numbers."""

from collections.abc import Iterable, Iterator, Sequence

from results_store.analysis.mbr_checks import RATIO, Check
from results_store.analysis.results import Evidence, Result
from results_store.axes.registry import SCRIPT
from results_store.grouping import grouped
from results_store.merit import LOWEST_BLEU
from results_store.report.wording import Aside, advised, counted, listed, pair_code, quoted
from results_store.scoring.references import ceiling, finds_no_words, has_no_4_grams, looks_tokenised
from results_store.scoring.respelling import dev_typography
from results_store.scoring.scorer import Scorer
from results_store.storage.evaluations import reference_checksums, stored_references, unreferenced_lines
from results_store.storage.records import ROUND_TRIP, ModelRecord

_METHOD = (
    "Settings are chosen on dev and compared on test. The 95% intervals allow for seeds and for test sentences, and an "
    "average is about the settings that were run; p is Holm-corrected within each question. Best against best on test "
    "is untested, since choosing on test flatters a side."
)
_ON_DEV = (
    "Settings are chosen and compared on the same dev sentences, which favours a side with more settings. The 95% "
    "intervals allow for seeds and for sentences, but not for that choice; p is Holm-corrected within each question."
)
_NOTABLE_SHARE = 0.01
_INSPECTED: dict[object, tuple[float | None, bool, bool]] = {}
"""A cache by the references' checksums and the way of scoring, which many tables and findings share."""
_ROUND_TRIPS: dict[object, float] = {}


def method(results: Sequence[Result]) -> str:
    """Say how these results are compared."""
    if not any(result.is_dev for result in results):
        return _METHOD
    if all(result.is_dev for result in results):
        return _ON_DEV
    return f"{_METHOD} Without a test set, settings are compared on dev, which favours a side with more of them."


def caveats(results: Sequence[Result]) -> list[str]:
    finished = _finished(results)
    return [*(note for check in _CHECKS if (note := check(finished))), *pretrained_note(results)]


def study_caveats(results: Sequence[Result]) -> list[str]:
    """Return each caveat once, with the experiments that it applies to."""
    finished, notes = _finished(results), []
    experiments = grouped(finished, lambda each: each[0].experiment)
    for check in _CHECKS:
        if note := check(finished):
            affected = [name for name, own in experiments.items() if check(own)]
            is_named = check is _outside or len(affected) in (0, len(experiments))
            notes.append(note if is_named else f"{note} This concerns {listed(map(quoted, affected))}.")
    return [*notes, *pretrained_note(results)]


def pretrained_note(results: Iterable[Result]) -> list[str]:
    return pretrained_warning(each.experiment for each in results if each.draws_on_pretrained and each.test)


def pretrained_warning(experiments: Iterable[str]) -> list[str]:
    """Warn of what a pretrained model has seen, which its fine-tunings, students and ensembles have from it."""
    names = listed(map(quoted, experiments))
    note = f"A pretrained model is behind {names}, and its own training data may hold the test and dev sets."
    return [note] if names else []


def score_notes(results: Sequence[Result], metric: str, *, named: bool) -> list[str]:
    return [
        *unimported(results, metric),
        *reference_caveats(results, metric, named=named),
        *signatures(results, metric, named=named),
    ]


def mbr_notes(checks: Sequence[Check]) -> list[str]:
    """Say why a table has these figures, and give the signature of a metric among them."""
    ratio = "the length ratio (translations over references, in BLEU's tokens)"
    shown = listed(ratio if each.name == RATIO else each.label for each in checks)
    why = "MBR picks translations by chrF, which flatters chrF scores"
    notes: list[str] = [Aside(f"{why}, so read them beside {shown}.", f"{why}, so we also give {shown}.")]
    for check in checks:
        results = [result for setting in check.rescored.values() for result in setting.results]
        if results and results[0].scorer(check.name).sign < 0:
            notes.append(f"For {check.label}, lower is better.")
        notes += signatures(results, check.name, named=True)
    return notes if checks else []


def unimported(results: Sequence[Result], metric: str) -> list[str]:
    scored = [metric in result.test for result in results if result.evidence]
    if all(scored):
        return []
    how = f"`lexgrid scores export DIR --lacking {metric}` hands them out"
    return [advised(f"{scored.count(False)} of {len(scored)} translations have no {metric} score yet", how)]


def signatures(results: Sequence[Result], metric: str, *, named: bool = False) -> list[str]:
    """Return the sacreBLEU signatures. They are `named` after their metric where several stand together."""
    found = {result.test[metric].signature for result in results if metric in result.test}
    own = (signature for signature in sorted(found) if signature and not signature.startswith("imported:"))
    return [f"sacreBLEU signature{f' ({metric})' if named else ''}: {signature}" for signature in own]


def reference_caveats(results: Sequence[Result], metric: str, *, named: bool) -> Iterator[str]:
    """Say what the references themselves cost a score."""
    ceilings, tokenised, short, wordless = [], [], [], []
    for result, evidence in _finished(results):
        scorer, target = result.scorer(metric), result.direction.target
        best, is_tokenised, is_short = _inspected(evidence, scorer, target)
        pair = pair_code(result) + ("" if result.test_set == "test" else f" ({result.test_set})")
        ceilings += [f"{best:.2f} for {pair}"] if best and not result.is_outside else []
        short += [pair] if is_short else []
        tokenised += [pair] if is_tokenised else []
        wordless += [(target, scorer.tokenize)] if finds_no_words(scorer.tokenize, target) else []
    if ceilings:
        yield (
            f"Ceiling{f' ({metric})' if named else ''}: a perfect translation scores {_each_once(ceilings)}, as the "
            "references are not all spelt as the translations are."
        )
    if short:
        yield advised(f"No reference for {_each_once(short)} has four words, so BLEU is 0 for any system", "use chrF")
    if tokenised:
        yield f"The references for {_each_once(tokenised)} look tokenised, so others' scores may not compare."
    for target, tokenize in dict.fromkeys(wordless):
        yield f"{target} has no spaces, so under the tokeniser {tokenize} a perfect translation may score 0."


def _each_once(items: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(items))


def round_trip(result: Result, metric: str) -> float | None:
    """Return the most that a model can score if it writes the language in another script, and otherwise None."""
    evidence, scorer = result.evidence, result.scorer(metric)
    if scorer.imported or not evidence or not (entry := evidence.translation.manifest.files.get(ROUND_TRIP)):
        return None
    if (key := (entry.sha256, evidence.reference_checksums, scorer)) not in _ROUND_TRIPS:
        returned, references = evidence.translation.lines(ROUND_TRIP), stored_references(evidence.translation)
        _ROUND_TRIPS[key] = scorer.measure(returned, references)[0].score
    return _ROUND_TRIPS[key]


def _inspected(evidence: Evidence, scorer: Scorer, target: str) -> tuple[float | None, bool, bool]:
    dev = evidence.dev and reference_checksums(evidence.dev)
    if (key := (evidence.reference_checksums, dev, scorer, target, evidence.punctuation)) not in _INSPECTED:
        references = stored_references(evidence.translation)
        typography = dev_typography(evidence.dev, target, evidence.punctuation) if evidence.dev else {}
        best = ceiling(references, scorer, target, typography, punctuation=evidence.punctuation)
        _INSPECTED[key] = best, looks_tokenised(references[0]), has_no_4_grams(references, scorer)
    return _INSPECTED[key]


_Finished = list[tuple[Result, Evidence]]


def _finished(results: Sequence[Result]) -> _Finished:
    return [(result, result.evidence) for result in results if result.evidence]


def _on_dev(finished: _Finished) -> str:
    if not (on_dev := [result for result, _ in finished if result.is_dev]):
        return ""
    which = "These are dev scores"
    if len(on_dev) < len(finished):
        which = f"Some are dev scores ({listed(map(pair_code, on_dev))}), for want of test scores"
    return f"{which}. Settings and weights were chosen on the same sentences, which flatters them."


def _capped(finished: _Finished) -> str:
    """A cool-down is planned to end at the limit."""
    models = {result.trial: evidence.model for result, evidence in finished if evidence.model}.values()
    capped = sum(
        each.stopped_by == "max_updates" and each.settings["train"].get("schedule") != "cooldown" for each in models
    )
    note = f"{capped} of {len(models)} trials stopped at max_updates, and may not have converged."
    fact = f"Training reached the limit on updates for {capped} of the {len(models)} models."
    fact = fact if capped < len(models) else "Training ran to the limit on updates."
    return Aside(note, fact) if capped else ""


def _mixed_precision(finished: _Finished) -> str:
    used = sorted({evidence.model.machine.precision for _, evidence in finished if evidence.model})
    return f"Some of these models were trained in {used[0]} and others in {' or '.join(used[1:])}." if used[1:] else ""


def _leaks(finished: _Finished) -> str:
    found = {
        f"{count} of {evidence.evaluation.sentences} {result.language} with {trained_on}"
        for result, evidence in finished
        for trained_on, count in evidence.leaks.items()
        if count
    }
    return f"Test sentences that share a side with pairs that a model saw: {', '.join(sorted(found))}." if found else ""


def _unreferenced(finished: _Finished) -> str:
    found = {
        f"{count} of {evidence.evaluation.sentences} for {pair_code(result)}"
        for result, evidence in finished
        if (count := len(unreferenced_lines(evidence.translation)))
    }
    return f"Lines without a reference are not scored: {', '.join(sorted(found))}." if found else ""


def _chosen_blindly(finished: _Finished) -> str:
    """A model without `chosen_by` was picked by BLEU, however low that was."""
    unsaid = {
        result.trial: evidence.stored_model
        for result, evidence in finished
        if evidence.model and not evidence.model.chosen_by
    }
    curves = (model.facts(ModelRecord).curve for model in unsaid.values())
    count = sum(len(curve) > 1 and all(point.merit.chrf is not None for point in curve) for curve in curves)
    note = f"The weights of {counted(count, 'trial')} were chosen by a dev BLEU under {LOWEST_BLEU}"
    return advised(f"{note}, which is no evidence", "`train.stop_on: chrf` trains them again") if count else ""


def _unknown_characters(finished: _Finished) -> str:
    notes = []
    for is_reversed, own in grouped(finished, lambda pair: pair[0].direction.is_reversed).items():
        worst: dict[str, float] = {}
        for result, evidence in own:
            place = f"{result.language} ({result.axes.get(SCRIPT)} script)"
            worst[place] = max(worst.get(place, 0), evidence.evaluation.unknown_characters)
        if found := [f"up to {share:.0%} for {place}" for place, share in worst.items() if share >= _NOTABLE_SHARE]:
            side = "Reference" if is_reversed else "Source"
            notes.append(f"{side} characters that the vocabulary lacks: {', '.join(found)}.")
    return " ".join(notes)


def _borrowed_tags(finished: _Finished) -> str:
    asked = {
        (result.language, evidence.model.settings["tags"][evidence.evaluation.settings["output"]["tag"] - 1])
        for result, evidence in finished
        if result.direction.is_reversed and result.language not in evidence.leaks
        if evidence.model and not evidence.pretrained
    }
    found = [f"{tag}'s for {language}" for language, tag in sorted(asked) if tag != language]
    return f"A model that never learnt to write a language is given another's tag: {', '.join(found)}." if found else ""


def _overlong_pairs(finished: _Finished) -> str:
    most = max((evidence.model.overlong_pairs for _, evidence in finished if evidence.model), default=0)
    return f"Up to {most} training pairs had too many tokens for the model, and were left out." if most else ""


def _cut_sentences(finished: _Finished) -> str:
    records = [evidence.evaluation for _, evidence in finished]
    truncated = max((record.truncated_sources for record in records), default=0)
    unfinished = max((record.unfinished_hypotheses / record.sentences for record in records), default=0)
    notes = [f"Up to {truncated} source sentences were too long, and were cut."] if truncated else []
    if unfinished >= _NOTABLE_SHARE:
        notes.append(f"Up to {unfinished:.0%} of a trial's hypotheses ran to the length limit.")
    return " ".join(notes)


def _lone_members(finished: _Finished) -> str:
    lone = [result for result, evidence in finished if len(evidence.members) == 1]
    note = "Only one model was left to join in {}, so that score is not an ensemble's.".format
    where = f"a setting of {listed(quoted(each.experiment) for each in lone)}"
    return Aside(note(listed(each.trial for each in lone)), note(where)) if lone else ""


def _outside(finished: _Finished) -> str:
    others = (result for result, _ in finished if result.is_outside and result.kind != "copy")
    names = listed((quoted(result.experiment) for result in others), "or")
    return f"It is not known whether the training data of {names} held the test sentences." if names else ""


_CHECKS = (
    _on_dev,
    _capped,
    _mixed_precision,
    _leaks,
    _unreferenced,
    _chosen_blindly,
    _unknown_characters,
    _borrowed_tags,
    _cut_sentences,
    _overlong_pairs,
    _lone_members,
    _outside,
)
