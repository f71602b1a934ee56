"""A pretrained or fine-tuned model as files for transformers and for CTranslate2."""

import shutil
from collections.abc import Collection
from pathlib import Path

from safetensors import SafetensorError
from transformers import GenerationConfig

from trainables.engines.pairs import TARGET_MARKS
from trainables.errors import TrialError
from trainables.pretrained.engine import PretrainedEngine
from trainables.pretrained.hub import CONFIG
from trainables.pretrained.tokens import NO_TAG, PretrainedTokens
from trainables.settings import DecodeSettings

_LOADERS = {
    "m2m_100": "M2M100Loader",
    "mbart": "MBartLoader",
    "marian": "MarianMTLoader",
    "t5": "T5Loader",
    "mt5": "MT5Loader",
}
"""CTranslate2's classes, by `model_type`."""


def write_tokeniser(tokens: PretrainedTokens, folder: Path) -> None:
    """A new language's token that the model writes becomes a special one, which `skip_special_tokens` leaves out."""
    family, codes = tokens.naming.family, tokens.naming.added.codes
    if family.names_both and codes:
        special = {"extra_special_tokens": [*map(family.token.format, codes)]}
        tokens.tokeniser.add_special_tokens(special, replace_extra_special_tokens=False)
    tokens.tokeniser.save_pretrained(folder)


def write_for_transformers(
    engine: PretrainedEngine, decode: DecodeSettings, tags: Collection[int], folder: Path
) -> None:
    """`tags` are those of the trial's directions. Nothing of the published model's own search is kept."""
    model, tokens, naming = engine.model, engine.tokens, engine.tokens.naming
    (end, padding), tag = tokens.specials, next(iter(tags))
    beam = {"num_beams": decode.beam, "length_penalty": decode.length_penalty, "early_stopping": True}
    model.generation_config = GenerationConfig(
        decoder_start_token_id=model.config.decoder_start_token_id,
        eos_token_id=end,
        pad_token_id=padding,
        forced_bos_token_id=tag if tag != NO_TAG and len(tags) == 1 else None,
        forced_eos_token_id=end,
        bad_words_ids=[[padding]],
        renormalize_logits=engine.starts_from_zero,
        min_new_tokens=1 if tag == NO_TAG else 2,
        max_new_tokens=tokens.positions - TARGET_MARKS + 1,
        no_repeat_ngram_size=decode.no_repeat,
        **(beam if decode.beam > 1 else {}),
    )
    # A grid that takes the folder as its checkpoint reads this. The new tokens are now the model's own.
    model.config.lexgrid = naming.added.model_dump(exclude={"codes", "pieces"}) | {"prompt": naming.prompt}
    try:
        model.save_pretrained(folder)
    except SafetensorError as error:
        raise TrialError(f"the weights cannot be written ({error}); choose a folder with room for them") from None
    for weights in folder.glob("*.safetensors"):  # it lets only their owner read them
        shutil.copymode(folder / CONFIG, weights)


def write_for_ctranslate2(engine: PretrainedEngine, folder: Path) -> None:
    """Its loaders would guess the vocabulary and the first token, and go wrong on a model that has been given rows."""
    from ctranslate2.converters import transformers as loaders

    model, tokens, config = engine.model.requires_grad_(False), engine.tokens, engine.model.config
    rows = [*tokens.pieces, *(f"<unused_row_{row}>" for row in range(len(tokens.pieces), config.vocab_size))]
    rows = rows[: config.vocab_size]
    if engine.starts_from_zero and rows.pop() != tokens.tokeniser.pad_token:
        raise TrialError("CTranslate2 needs an OPUS-MT model's last token to be its padding; use --format transformers")
    if config.model_type == "mbart":
        config.normalize_before = config.normalize_embedding = True  # transformers has both, whatever this says
    loader = getattr(loaders, _LOADERS[config.model_type])()
    spec = loader.get_model_spec(model)
    loader.set_config(spec.config, model, tokens.tokeniser)
    loader.set_vocabulary(spec, rows)
    if not engine.starts_from_zero:
        spec.config.bos_token = spec.config.bos_token or rows[0]  # mBART-50's tokeniser names none
        spec.config.decoder_start_token = rows[config.decoder_start_token_id]
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
