"""Translates raw sentences, one on each line, with the model in this folder.

python translate.py [LANGUAGE] [--into LANGUAGE] < source.txt
"""

import argparse
import runpy
import sys
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

import transformers

FOLDER = Path(__file__).parent
BATCH = 16

Search = Callable[[list[list[int]], list[int], int], list[list[int]]]
"""From sources of one length, the id to write first if any, and the most ids to write, to the ids written."""


def with_transformers() -> Search:
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(FOLDER).to(device)

    def search(sources: list[list[int]], first: list[int], limit: int) -> list[list[int]]:
        ids, forced = torch.tensor(sources, device=device), first[0] if first else None
        options = {"attention_mask": torch.ones_like(ids), "forced_bos_token_id": forced, "max_new_tokens": limit + 1}
        return model.generate(ids, **options).tolist()

    return search


def with_ctranslate2(tokeniser: Any, options: dict[str, Any]) -> Search:
    import ctranslate2

    translator, tokens = ctranslate2.Translator(str(FOLDER)), tokeniser.convert_ids_to_tokens

    def search(sources: list[list[int]], first: list[int], limit: int) -> list[list[int]]:
        prefixes = [tokens(first)] * len(sources)
        lengths = {"max_input_length": 0, "min_decoding_length": len(first) + 1, "max_decoding_length": limit}
        found = translator.translate_batch([*map(tokens, sources)], prefixes, **lengths, **options)
        known = ([token for token in each.hypotheses[0] if not token.startswith("<unused_row_")] for each in found)
        return [*map(tokeniser.convert_tokens_to_ids, known)]

    return search


def main() -> None:
    spelling = runpy.run_path(str(FOLDER / "tokenise.py"))
    text, options = spelling["request"](argparse.ArgumentParser(usage=__doc__))
    output, model = text["outputs"][options.into], text["model"]
    if not (way := output["ways"].get(language := options.language or output["from"])):
        sys.exit(f"give the language of the input: {', '.join(output['ways'])}")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokeniser = transformers.AutoTokenizer.from_pretrained(FOLDER)
    search = with_ctranslate2(tokeniser, model["ctranslate2"]) if "ctranslate2" in model else with_transformers()
    no_text = {*tokeniser.all_special_ids, *model["language_ids"]}

    def encoded(line: str) -> list[int]:
        line = spelling["spelt"](line, text["languages"][language])
        ids = tokeniser(line, add_special_tokens=False, split_special_tokens=True).input_ids
        ids = [tokeniser.unk_token_id if each in no_text else each for each in ids]
        return [*[*way["source"], *ids][: text["longest"]], tokeniser.eos_token_id] if ids else []

    def decoded(ids: list[int]) -> str:
        ids = [each for each in ids if each < model["tokens"] and each not in no_text]
        return spelling["finished"](tokeniser.decode(ids, clean_up_tokenization_spaces=False), output, language)

    sources = [encoded(line.decode()) for line in sys.stdin.buffer]
    answers, order = [""] * len(sources), sorted(range(len(sources)), key=lambda place: len(sources[place]))
    for length, group in groupby(order, lambda place: len(sources[place])):
        places = [*group] if length else []
        limit = min(int(model["ratio"] * (way["stretch"] * (length + 1)) + model["extra"]), model["longest"])
        for batch in (places[start : start + BATCH] for start in range(0, len(places), BATCH)):
            for place, ids in zip(batch, search([sources[each] for each in batch], way["target"], limit), strict=True):
                answers[place] = decoded(ids)
    sys.stdout.buffer.write("".join(f"{answer}\n" for answer in answers).encode())


if __name__ == "__main__":
    main()
