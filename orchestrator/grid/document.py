"""Reading a grid's YAML: `extends`, `--set`, relative paths, and the line that each key came from."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from orchestrator.errors import UsageError
from preprocess.ingest.sources import FORM_KEYS, Location
from preprocess.ingest.text_sources import TextSource, is_one_text
from preprocess.text.language_names import written_languages
from results_store.published import shipped_names

Keys = tuple[str, ...]
"""The path to a value in a grid. It has mapping keys, and list positions as text."""

MOST_BYTES, MOST_VALUES, MOST_DEPTH = 1_000_000, 100_000, 30
"""The limits on a file's size, on its values once aliases are expanded, and on nesting or a chain of `extends`."""
_TOO_MUCH = f"with its aliases, this grid has over {MOST_VALUES:,} values or {MOST_DEPTH} levels; write it more plainly"
_ODD_SPACE = re.compile(r"(?m)(^ *-?|: *)[\xa0\u2007\u202f]|[\xa0\u2007\u202f]$")
"""A no-break space where YAML wants a plain one. YAML would take it for a letter."""
_PLAIN_SPACES = "this line has a no-break space, as text from a web page may; write plain spaces in its place"
_PATH_KEYS = ("source", "target", "file")
_NO_TEXT_PATHS = TextSource.model_fields.keys() - {"file"}
"""Any other text under `monolingual` is a path."""
_AXIS_HOLDERS = ("grid", "where")


@dataclass
class GridDocument:
    name: str
    data: dict[str, Any] = field(default_factory=dict)
    origins: dict[Keys, str] = field(default_factory=dict)
    file: str | None = None
    """The grid's full path, or a shipped grid's name."""
    overrides: Sequence[str] = ()

    @cached_property
    def languages(self) -> dict[str, dict[str, str]]:
        """How the grid spells each language, by its canonical code, under `corpora` and under `target`."""
        return written_languages(self.data)

    def place(self, keys: Keys) -> str:
        """Where the value, or else the nearest one around it, was written."""
        return next(self.origins[keys[:n]] for n in range(len(keys), -1, -1) if keys[:n] in self.origins)

    def path(self, keys: Keys, written: str) -> Path:
        """A path under these keys, as seen from the file that has it, or for `--set` from the current folder."""
        place = self.place(keys)
        folder = Path() if place.startswith("--set ") else Path(place.rpartition(":")[0]).parent
        return Path(os.path.normpath(folder.resolve() / os.path.expanduser(written)))  # noqa: PTH111

    def error(self, keys: Keys, message: str) -> UsageError:
        return UsageError(f"{self.place(keys)}: {message}")


def read_grid(grid: str, overrides: Sequence[str] = ()) -> GridDocument:
    """Read the grid at a path, or the shipped grid of that name, and apply the `--set` overrides."""
    path = _locate(grid, Path(), "")
    file = path.stem if path in shipped_grids().values() else str(path.resolve())
    document = GridDocument(path.stem, file=file, overrides=tuple(overrides))
    _add_file(document, path, ())
    for override in overrides:
        _add_override(document, override)
    return document


def suggestion(word: str, choices: Iterable[str]) -> str:
    """End a message about an unknown word with the closest choice, or else with all of them."""
    choices = list(choices)
    close = difflib.get_close_matches(word, choices, n=1)
    return f'did you mean "{close[0]}"?' if close else f"choose from: {', '.join(choices) or '(none)'}"


def split_row(written: str) -> tuple[str, str]:
    """Split a table's row, such as `old.yaml:alone`, into the grid that it names, if any, and its selection."""
    if found := re.fullmatch(r"(?s)(.*?\.ya?ml):(.*)", written):
        return found[1], found[2]
    grid, colon, selection = written.partition(":")
    return (grid, selection) if colon and grid in shipped_grids() else ("", written)


def shipped_grids() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    folder = package / "shipped_grids"  # where a wheel puts them
    return {
        path.stem: path for path in sorted((folder if folder.is_dir() else package.parent / "grids").glob("*.yaml"))
    }


def _locate(grid: str, folder: Path, place: str) -> Path:
    path, shipped = folder / Path(grid).expanduser(), shipped_grids()
    if path.is_file():
        return path
    if grid in shipped:
        return shipped[grid]
    raise UsageError(f"{place}no grid file {path}; give a path, or a shipped grid: {', '.join(shipped)}")


def _add_file(document: GridDocument, path: Path, children: tuple[Path, ...]) -> None:
    if path.resolve() in children:
        raise UsageError(f"{path}: this grid extends itself by way of {children[-1]}; remove one `extends`")
    if len(children) > MOST_DEPTH:
        raise UsageError(f"{children[0]}: over {MOST_DEPTH} grids extend one another; merge some")
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(f"{path}: over {MOST_BYTES:,} bytes, so hardly a grid; give the YAML file that names it")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path}: this is not UTF-8; save the file as UTF-8") from None
    origins: dict[Keys, str] = {(): f"{path}:1"}
    layer = _parse(text, str(path), origins)
    if not isinstance(layer, dict):
        raise UsageError(f"{path}:1: a grid is a mapping, with keys such as corpora and experiments")
    if (base := layer.pop("extends", None)) is not None:
        place = f"{origins['extends',]}: "
        if not isinstance(base, str):
            raise UsageError(f"{place}extends takes one grid file, or the name of a shipped grid")
        _add_file(document, _locate(base, path.parent, place), (*children, path.resolve()))
    document.data = _merge(document.data, _with_absolute_paths(layer, (), path.parent), ())
    document.origins |= origins


def _add_override(document: GridDocument, override: str) -> None:
    dotted, equals, text = override.partition("=")
    place = f"--set {override}"
    if not equals or not dotted:
        raise UsageError(f"{place}: write key=value, such as --set train.lr=1e-3")
    keys = tuple(dotted.strip().split("."))
    if keys[0] == "experiments" and len(keys) > 4 and keys[2] in _AXIS_HOLDERS:
        keys = (*keys[:3], ".".join(keys[3:]))
    inner: dict[Keys, str] = {(): place}
    value = _with_absolute_paths(_parse(text, place, inner), keys, Path())
    document.data = _assign(document.data, keys, 0, value, place)
    document.origins = {keys[:n]: place for n in range(len(keys))} | document.origins
    document.origins |= {(*keys, *rest): place for rest in inner}


def _assign(data: Any, keys: Keys, depth: int, value: Any, place: str) -> Any:
    key, last = keys[depth], depth == len(keys) - 1
    if isinstance(data, list):
        if not key.isdecimal() or int(key) >= len(data):
            raise UsageError(f"{place}: {'.'.join(keys[:depth])} is a list; give a position from 0 to {len(data) - 1}")
        old = data[int(key)]
        new = _merge(old, value, keys) if last else _assign(old, keys, depth + 1, value, place)
        return [*data[: int(key)], *([] if new is None else [new]), *data[int(key) + 1 :]]
    if last:
        return _merge(data, {key: value}, keys[:-1])
    data = data if isinstance(data, dict) else {}
    return {**data, key: _assign(data.get(key), keys, depth + 1, value, place)}


def _parse(text: str, name: str, origins: dict[Keys, str]) -> Any:
    """Parse YAML 1.2, in which `no` is a word and `3e-5` a number, and note the line of each key in `origins`."""
    yaml, built = YAML(typ="safe", pure=True), count(1)

    def build(node: Node, keys: Keys) -> Any:
        if next(built) > MOST_VALUES or len(keys) > MOST_DEPTH:
            raise UsageError(f"{name}:{node.start_mark.line + 1}: {_TOO_MUCH}")
        if isinstance(node, ScalarNode):
            if not node.style and node.value != node.value.strip():
                raise UsageError(f"{name}:{node.start_mark.line + 1}: {_PLAIN_SPACES}")
            return node.value if str(node.tag).endswith(":timestamp") else yaml.constructor.construct_object(node)
        if isinstance(node, SequenceNode):
            origins.update({(*keys, str(n)): f"{name}:{item.start_mark.line + 1}" for n, item in enumerate(node.value)})
            return [build(item, (*keys, str(n))) for n, item in enumerate(node.value)]
        assert isinstance(node, MappingNode)
        merged, own = {}, {}
        for key, value in node.value:
            place = f"{name}:{key.start_mark.line + 1}"
            if not isinstance(key, ScalarNode) or key.value in own:
                raise UsageError(f"{place}: a key must be a word, and stand once in its mapping; rename or remove it")
            if not key.style and _ODD_SPACE.search(key.value):
                raise UsageError(f"{place}: {_PLAIN_SPACES}")
            if key.value == "<<" and isinstance(value, MappingNode):
                merged = build(value, keys)
            else:
                origins[(*keys, key.value)] = place
                own[key.value] = build(value, (*keys, key.value))
        return merged | own

    try:
        root = yaml.compose(text)
        return None if root is None else build(root, ())
    except RecursionError:
        raise UsageError(f"{name}: {_TOO_MUCH}") from None
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f":{mark.line + 1}" if mark else ""
        if odd := _ODD_SPACE.search(text):
            raise UsageError(f"{name}:{len(text[: odd.end()].splitlines())}: {_PLAIN_SPACES}") from None
        if mark and "\t" in text.split("\n")[mark.line][: mark.column + 1]:
            raise UsageError(f"{name}{line}: YAML does not take a tab here; write spaces in its place") from None
        raise UsageError(f"{name}{line}: this is not valid YAML: {getattr(error, 'problem', error)}") from None


def _with_absolute_paths(value: Any, keys: Keys, folder: Path) -> Any:
    """Make paths absolute while it is still known which file named them."""
    if isinstance(value, dict):
        return {key: _with_absolute_paths(item, (*keys, key), folder) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_absolute_paths(item, keys, folder) for item in value]
    if keys == ("published",) and isinstance(value, str) and value not in shipped_names():
        return str(folder.resolve() / Path(value).expanduser())
    if keys[::2] == ("tables", "rows") and len(keys) == 4 and isinstance(value, str):
        grid, selection = split_row(value)
        if grid.endswith((".yaml", ".yml")):
            return f"{os.path.normpath(folder.resolve() / Path(grid).expanduser())}:{selection}"
    is_path = len(keys) > 3 and keys[0] == "corpora" and keys[-1] in _PATH_KEYS
    is_output = len(keys) > 3 and keys[:3:2] == ("experiments", "files")
    is_text = len(keys) > 1 and keys[0] == "monolingual" and keys[-1] not in _NO_TEXT_PATHS
    if (is_path or is_output or is_text) and isinstance(value, str) and value and "://" not in value:
        path, member = Location.parse(value)
        return str(Location(os.path.normpath(folder.resolve() / os.path.expanduser(path)), member))  # noqa: PTH111
    return value


def _merge(base: Any, over: Any, keys: Keys) -> Any:
    """Mappings merge, anything else replaces, and null removes. A source of another form replaces too."""
    if not isinstance(over, dict):
        return over
    if len(keys) > 1 and keys[0] == "monolingual":
        base = _text_base(base, over)
    if not isinstance(base, dict) or (keys[:1] == ("corpora",) and _is_other_form(base, over)):
        base = {}
    if keys[:1] == ("corpora",) and any(
        isinstance(over.get(key), str) and over[key] != base.get(key) for key in FORM_KEYS
    ):
        base = {key: value for key, value in base.items() if key != "also_at"}  # its mirrors hold the old file
    merged = base | {key: _merge(base.get(key), value, (*keys, key)) for key, value in over.items()}
    return {key: value for key, value in merged.items() if value is not None}


def _text_base(base: Any, over: dict[str, Any]) -> Any:
    """A path takes further keys as `{file: PATH}` does. One source and several by name replace one another."""
    base = {"file": base} if isinstance(base, str) else base
    replaces = not is_one_text(over) if is_one_text(base) else isinstance(over.get("file"), str)
    return {} if over and replaces else base


def _is_other_form(base: dict[str, Any], over: dict[str, Any]) -> bool:
    old, new = ({key for key in FORM_KEYS if isinstance(side.get(key), str)} for side in (base, over))
    if isinstance(base.get("target"), str | list):  # a blind set, which may be given its other side
        old.add("source")
    elif isinstance(over.get("target"), str | list):
        new.add("source")
    names_sources = any(isinstance(each, dict) and each.keys() & {*FORM_KEYS, "target"} for each in over.values())
    return bool(new - old) or bool(old and names_sources)
