"""Web addresses without what may open a door: their users, passwords, queries and fragments."""

import re

_CREDENTIALS = re.compile(r"(?<=://)(?:[^\s/:@]*:(?!\d+(?:[/?#\s:]|$))(?:(?:(?!://)\S)*|[^/@\n]*)|[^\s/?#]*)@")
"""What follows a colon and is no port is a password, even if it holds a slash or a space."""
_QUERY = re.compile(r"""(://[^\s?#]*)[?#]\S*?(?=::|["'),:;}\]]*(?:\s|$))""")


def without_secrets(text: str) -> str:
    """Of every address in the text."""
    return _QUERY.sub(r"\1", _CREDENTIALS.sub("", text)) if "://" in text else text
