"""Any text, made safe for pdflatex."""

from results_store.report.romanisation import with_stand_ins

_SYMBOLS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`'"},  # they could follow \\, or form a ligature
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar\allowbreak{}",  # a signature is wider than a column
    "/": r"/\allowbreak{}",  # and so is many a path
    '"': "''",
    "±": r"$\pm$",
    "→": r"$\rightarrow$",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
    "△": r"$\bigtriangleup$",
    "▽": r"$\bigtriangledown$",
    **dict(zip("‘’“”—…", ["{`}", "{'}", "``", "{''}", "---", r"\ldots{}"], strict=True)),
}


_ACCENTED = "àáâãäåçèéêëìíîïñòóôõöøùúûüýÿāīūśšž"


def escape(text: str) -> str:
    plain = with_stand_ins(" ".join(text.split()), lambda c: " " <= c <= "~" or c in _SYMBOLS or c.lower() in _ACCENTED)
    return "".join(_SYMBOLS.get(character, character) for character in plain)
