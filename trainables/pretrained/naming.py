"""How each family of models is told which language to read and to write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import langcodes

from preprocess.errors import DataError
from preprocess.text.language_names import english_name
from preprocess.text.languages import Tag, are_related, code_language, fitting, parsed, script_code
from results_store.direction import Direction
from results_store.storage.records import AdditionsRecord, PinRecord
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.trial import pin_of, root_of

PROMPT = "translate {source} to {target}: "


class Family(NamedTuple):
    token: str
    """The token for a code. A family without one is given a prompt."""
    code: str = ""
    """The shape of its codes."""
    names_both: bool = False
    """Whether each side starts with its own token. Otherwise the source starts with the target's."""


NLLB, M2M, MBART, OPUS, MADLAD, T5, BYT5 = "NLLB", "M2M-100", "mBART-50", "OPUS-MT", "MADLAD", "T5", "ByT5"
FAMILIES = {
    NLLB: Family("{}", r"[a-z]{3}_[A-Z][a-z]{3}\w*", names_both=True),
    M2M: Family("__{}__", r"[a-z]{2,3}(?:_\w+)?", names_both=True),
    MBART: Family("{}", r"[a-z]{2,3}_(?:\w+_)?[A-Z]{2}", names_both=True),
    OPUS: Family(">>{}<<", r"\w+"),
    MADLAD: Family("<2{}>", r"[a-z]{2,3}(?:_\w+)?"),
    T5: Family(""),
    BYT5: Family(""),
}


class Start(NamedTuple):
    """What stands before each side's text."""

    source: str
    """A token or a prompt, or nothing."""
    target: str
    """The token that the model is made to write first, or nothing."""


@dataclass(frozen=True)
class Naming:
    pin: PinRecord
    codes: Mapping[str, str]
    prompt: str | None
    added: AdditionsRecord

    @classmethod
    def of(cls, view: View, model: Step, vocabulary: Step | None) -> Self:
        """That of the pretrained model behind `model`, with what a fine-tuning's `vocabulary` has added."""
        pin, settings = pin_of(view, model), root_of(model).settings()
        codes, learnt = settings["codes"], pin.learnt
        if vocabulary:
            added = view.facts(vocabulary, AdditionsRecord)
        else:  # the grid's own codes come before those that an exported folder brings
            sides = {"reads": learnt.reads, "writes": learnt.writes}
            kept = {side: {each: own[each] for each in own if each not in codes} for side, own in sides.items()}
            added = AdditionsRecord(**kept, stretch=learnt.stretch)
        return cls(pin, codes, settings["prompt"] or learnt.prompt, added)

    @property
    def family(self) -> Family:
        return FAMILIES[self.pin.family]

    def start(self, direction: Direction) -> Start:
        """It refuses a language that the model neither knows nor was fine-tuned on."""
        source, target = self._code(direction.source, writes=False), self._code(direction.target, writes=True)
        token = self.family.token.format
        if not self.family.token:
            source, target = (english_name(code_language(each) or each) for each in (source, target))
            return Start((self.prompt or PROMPT).format(source=source, target=target).rstrip() + " ", "")
        if self.family.names_both:
            return Start(token(source), token(target))
        return Start(token(target) if target in self._tokens else "", "")

    def trained_on(self, directions: Sequence[Direction]) -> Self:
        """Settle the codes of a fine-tuning, and make one for each language that needs a token of its own."""
        naming = replace(self, added=self.added.model_copy(update={"prompt": self.prompt}))
        sides = {(way.source, False) for way in directions} | {(way.target, True) for way in directions}
        # A language that is just what a code says gets that code before any variety of it.
        for language, writes in sorted(sides, key=lambda side: (side[0].count("_"), side)):
            naming = naming._settled(language, writes=writes)
        return naming

    @property
    def _tokens(self) -> list[str]:
        return [*self.pin.codes, *self.added.codes]

    def _code(self, language: str, *, writes: bool) -> str:
        settled, known = (self.added.writes, self.pin.writes) if writes else (self.added.reads, self.pin.reads)
        wanted = self.codes.get(language, language)
        if language in settled:
            return settled[language]
        if code := _evident(wanted, [*known, *(self.added.codes if known else ())]):
            return code
        is_vouched_for = language in self.codes or (self.prompt and not self.family.token)
        if not known or (is_vouched_for and not self._has_token(writes=writes)):
            return wanted
        model = self.pin.name or f"this {self.pin.family} model"
        closest = _closest(language, known) if self.family.token else english_name(language)
        if language in self.codes:
            raise DataError(f'{model} has no code "{wanted}"; give one of its own under `codes`, such as {closest}')
        others = f" (it {'writes' if writes else 'reads'} {', '.join(known)})" if len(known) < 6 else ""
        raise DataError(
            f"{model} has no evident code to {'write' if writes else 'read'} {english_name(language)}{others}; check "
            f"`direction`, or say what stands for it, as with `codes: {{{language}: {closest}}}`"
        )

    def _has_token(self, *, writes: bool) -> bool:
        """Whether the pretrained model needs a token for this side."""
        return bool(self.pin.codes) and (writes or self.family.names_both)

    def _settled(self, language: str, *, writes: bool) -> Self:
        added, wanted = self.added, self.codes.get(language, language)
        sides = ("reads", "writes") if self.family.names_both else ("writes" if writes else "reads",)
        if language in (settled := getattr(added, sides[0])):
            return self
        code, new = wanted, {}
        if self.family.names_both or (writes and self.family.token):
            known = self.pin.writes
            if language in self.codes and self.pin.codes:
                self._code(language, writes=writes)
            code = _evident(wanted, known) or ""
            is_its_own = code and code not in settled.values() and are_related(language, code_language(code) or code)
            if not is_its_own and not (code and code not in settled.values() and _evident(language, known)):
                start = code or _closest(language, known)
                if (code := _new_code(language, self.pin.family)) not in self._tokens:
                    new = {code: start if start in self._tokens else ""}
        update = {side: {**getattr(added, side), language: code} for side in sides}
        return replace(self, added=added.model_copy(update={**update, "codes": added.codes | new}))


def _evident(wanted: str, codes: Sequence[str]) -> str | None:
    """The code that is just this one, or else the only one for this language."""
    if wanted in codes:
        return wanted
    if not (language := code_language(wanted)):
        return None
    if same := [code for code in codes if code_language(code) == language]:
        return max(same, key=len)  # `cmn_Hans` leaves less open than `cmn`
    return found[0] if len(found := fitting(language, codes)) == 1 else None


def _closest(language: str, codes: Sequence[str]) -> str:
    """The code of the most spoken language in its script: of its macrolanguage if any, and else of its country."""

    def likeness(code: str) -> tuple[bool, bool, bool, int]:
        if not (other := code_language(code)):
            return False, False, False, -1
        regions = {(parsed(each) or Tag(each)).likely.region for each in (language, other)}
        speakers = langcodes.Language.get(other.partition("_")[0]).speaking_population()
        return script_code(other) == script_code(language), are_related(language, other), len(regions) == 1, speakers

    return max(codes, key=likeness, default="")


def _new_code(language: str, family: str) -> str:
    tag = parsed(language) or Tag(language)
    if family == NLLB:
        long = langcodes.Language.get(tag.base, normalize=False).to_alpha3() if len(tag.base) == 2 else tag.base
        return str(tag._replace(base=long, script=tag.likely.script))
    return f"{language}_XX" if family == MBART and not tag.region else language
