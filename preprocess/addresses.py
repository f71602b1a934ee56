"""Hiding the parts of web addresses that may be secret: their users, passwords, queries and fragments."""

import re

_CREDENTIALS = re.compile(r"(?<=://)(?:[^\s/:@]*:(?!\d+(?:[/?#\s:]|$))(?:(?:(?!://)\S)*|[^/@\n]*)|[^\s/?#]*)@")
"""What follows a colon and is no port is a password, even if it holds a slash or a space."""
_QUERY = re.compile(r"""(://[^\s?#]*)[?#]\S*?(?=::|["'),:;}\]]*(?:\s|$))""")


def without_secrets(text: str) -> str:
    """Remove these parts from every address in the text."""
    return _QUERY.sub(r"\1", _CREDENTIALS.sub("", text)) if "://" in text else text
