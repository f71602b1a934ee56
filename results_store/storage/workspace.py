"""The workspace: every artifact, found by the step that makes it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from pyarrow import fs
from pydantic import BaseModel

from results_store.errors import StoreError
from results_store.storage.artifact import (
    FINGERPRINT,
    ID,
    MANIFEST,
    Artifact,
    Attempt,
    Manifest,
    Recipe,
    earliest,
    remove_attempt,
)
from results_store.storage.bundled import MARKER, bundle_folder
from results_store.storage.folder import Folder, Record
from results_store.storage.outages import patient
from results_store.storage.step import CANDIDATES, JUDGED, MODELS, Step, digest_of, members, outline, required_inputs

FORMAT = 1
_S3_OPTIONS = ("region", "scheme", "endpoint_override")
_LOOKUPS_BEFORE_LISTING = 200
_READ_AT_ONCE = 256


class _Marker(BaseModel):
    format: int


class Workspace:
    """Opening a workspace writes nothing; `create` does."""

    def __init__(self, location: str | Path, *, waits: bool = False) -> None:
        """Open a folder, a bundle or a bucket. Unless it `waits`, a silent store is taken for a wrong address."""
        self.is_bundle = False
        if "://" in str(location):
            self.location, self.root = str(location), _bucket_folder(str(location), waits)
        else:
            path = Path(location).expanduser().resolve()
            self.location, self.is_bundle = str(path), path.is_file()
            self.root = bundle_folder(path) if self.is_bundle else Folder(fs.LocalFileSystem(), path.as_posix())
        try:
            if not (waits or self.root.is_local):
                self.root.filesystem.get_file_info(self.root.path_of(MARKER))
            marker = self.root.read_record(MARKER, _Marker)
        except OSError as error:
            raise StoreError(f"{self.location} cannot be read ({error}); check its address and your access") from None
        if marker and marker.format > FORMAT:
            raise StoreError(
                f"{self.location} has format {marker.format}, and this lexgrid reads up to {FORMAT}; upgrade it"
            )

    def exists(self) -> bool:
        return self.root.read_record(MARKER, _Marker) is not None

    def refuse_bundle(self, needed: str) -> None:
        if self.is_bundle:
            raise StoreError(
                f"{self.location} is a bundle, which {needed}; give --workspace the folder that it was made from"
            )

    def create(self) -> None:
        self.refuse_bundle("can only be read")
        others = self.root.names()  # listed first, since a rival launch writes the marker before all else
        if self.exists():
            return
        if MARKER in others and not self.root.read(MARKER):  # it is being written, or its writer was killed
            others.remove(MARKER)
        if others and not (self.root / "launches").names(f"{ID}[.]json"):
            raise StoreError(
                f"{self.location} is no workspace, and holds other things, such as {others[0]}; "
                "give --workspace a new or empty folder"
            )
        self.root.write_record(MARKER, _Marker(format=FORMAT))

    def view(self, *, brief: bool = False) -> "View":
        return View(self, brief=brief)

    def discard(self, folder: str) -> None:
        remove_attempt(Folder(self.root.filesystem, folder))

    def each_artifact(self, kind: str) -> Iterator[tuple[str, Artifact]]:
        """Yield all artifacts of one kind with their fingerprints, with few in memory at a time."""
        folder = self.root / kind
        names = folder.names(FINGERPRINT)
        with ThreadPoolExecutor(32) as pool:
            for start in range(0, len(names), _READ_AT_ONCE):
                some = names[start : start + _READ_AT_ONCE]
                homes = [folder / name for name in some]
                found = map(earliest, homes) if folder.is_local else pool.map(earliest, homes)
                yield from ((name, artifact) for name, artifact in zip(some, found, strict=True) if artifact)

    def home(self, recipe: Recipe) -> Folder:
        """The folder of all attempts at a recipe."""
        return self.root / recipe.kind / fingerprint(recipe)


class View:
    """Looks artifacts up, once each: it misses what others commit later, and sees its own commits."""

    def __init__(self, workspace: Workspace, *, brief: bool) -> None:
        """A `brief` view only says what exists. It drops the facts and file lists, which take most of the memory."""
        self.workspace, self.is_brief = workspace, brief
        self._by_step: dict[Step, Artifact] = {}
        self._by_fingerprint: dict[str, Artifact] = {}
        self._absent: set[Step | str] = set()
        """The steps and fingerprints that were not found, and the kinds that were listed in full."""
        self._lookups: Counter[str] = Counter()

    def look_again(self) -> "View":
        """Forget what was missing. What was found stays, as artifacts do not change."""
        self._absent.clear()
        self._lookups.clear()
        return self

    def forget(self, steps: Iterable[Step]) -> None:
        """Free the memory of what was found for these steps. They can still be looked up."""
        for step in steps:
            if artifact := self._by_step.pop(step, None):
                self._by_fingerprint.pop(fingerprint(artifact.manifest.recipe), None)
                self._absent.discard(step.kind)

    def recipe(self, step: Step) -> Recipe | None:
        """The step with its inputs replaced by their digests, or None while an input that it requires is missing."""
        inputs, outlines = {}, dict[Step, str]()
        for role, group in step.inputs().items():
            digests = []
            for member in members(group):
                if not (artifact := self.find(member)) and role not in (CANDIDATES, JUDGED):
                    return None
                digests.append(artifact.digest if artifact else outline(member, outlines))
            inputs[role] = sorted(digests) if isinstance(group, frozenset) else digests
        settings = dict(step.settings())
        return Recipe(kind=step.kind, version=step.version, settings=settings, inputs=inputs, budget=step.budget())

    def required_recipe(self, step: Step) -> Recipe:
        if not (recipe := self.recipe(step)):
            raise StoreError(f"{self.workspace.location} lacks an input of a {step.kind}; launch the grid again")
        return recipe

    def fingerprint(self, step: Step) -> str | None:
        recipe = self.recipe(step)
        return fingerprint(recipe) if recipe else None

    def find(self, step: Step) -> Artifact | None:
        if step not in self._by_step and step not in self._absent:
            if (recipe := self.recipe(step)) and (artifact := self.made_from(recipe)):
                self._by_step[step] = artifact
            else:
                self._absent.add(step)
        return self._by_step.get(step)

    def missing(self, steps: Iterable[Step]) -> list[Step]:
        """All that must be made for these steps to be stored, each after its inputs."""
        found: dict[Step, None] = {}

        def visit(step: Step) -> None:
            if step in found or self.find(step):
                return
            for each in (inputs := required_inputs(step)):
                visit(each)
            # While text that it reads is missing, the step may yet prove to be stored.
            if all(each.kind in MODELS or self.find(each) for each in inputs):
                for each in step.derived_inputs(self):
                    visit(each)
            found[step] = None

        for step in steps:
            visit(step)
        return list(found)

    def is_ready(self, step: Step) -> bool:
        """Whether all that it reads is stored."""
        return all(map(self.find, [*required_inputs(step), *step.derived_inputs(self)]))

    def made_from(self, recipe: Recipe) -> Artifact | None:
        return self._stored(recipe) or self._within_budget(recipe)

    def get(self, step: Step) -> Artifact:
        if not (artifact := self.find(step)):
            raise StoreError(f"{self.workspace.location} lacks a {step.kind} that is needed; launch the grid again")
        return artifact

    def facts(self, step: Step, form: type[Record]) -> Record:
        """A stored step's facts, which a brief view reads again."""
        artifact = self.get(step)
        manifest = artifact.folder.read_record(MANIFEST, Manifest) if self.is_brief else None
        return form.model_validate((manifest or artifact.manifest).facts)

    def attempt(self, step: Step, *, within_budget: bool = False) -> Attempt:
        """Start on a step. Work that ended `within_budget` is filed without it, and so serves every larger one."""
        recipe = self.required_recipe(step)
        self.look_again()
        filed = _for_any_budget(recipe) if within_budget else recipe
        return Attempt(self.workspace.home(filed), filed, recipe.budget)

    def _stored(self, recipe: Recipe) -> Artifact | None:
        key, kind, root = fingerprint(recipe), recipe.kind, self.workspace.root
        if key not in self._by_fingerprint and not {key, kind} & self._absent:
            self._lookups[kind] += 1
            if not root.is_local and self._lookups[kind] > _LOOKUPS_BEFORE_LISTING:  # each waits for the network
                self._by_fingerprint |= {name: self._kept(each) for name, each in self.workspace.each_artifact(kind)}
                self._absent.add(kind)
            elif artifact := earliest(root / kind / key):
                self._by_fingerprint[key] = self._kept(artifact)
            else:
                self._absent.add(key)
        return self._by_fingerprint.get(key)

    def _kept(self, artifact: Artifact) -> Artifact:
        if not self.is_brief:
            return artifact
        return Artifact(artifact.folder, artifact.manifest.model_copy(update={"facts": {}, "files": {}}))

    def _within_budget(self, recipe: Recipe) -> Artifact | None:
        """Find work that ended early enough for this budget. On other hardware, a later attempt may end sooner."""
        for filed in () if recipe.budget is None else (unbudgeted(recipe), _for_any_budget(recipe)):
            first = self._stored(filed)
            if first and (first.manifest.spent or 0) <= (recipe.budget or 0):
                return first
            if first and (later := earliest(self.workspace.home(filed), recipe.budget)):
                return self._kept(later)
        return None


def fingerprint(recipe: Recipe) -> str:
    return digest_of([recipe.kind, recipe.version, recipe.settings, recipe.inputs, recipe.budget])


def unbudgeted(recipe: Recipe) -> Recipe:
    return recipe.model_copy(update={"budget": None})


def _for_any_budget(recipe: Recipe) -> Recipe:
    """Remove the cap from a recipe, even from the settings of a cool-down, for a training that stopped before it."""
    if "train" not in recipe.settings:
        return unbudgeted(recipe)
    train = {key: value for key, value in recipe.settings["train"].items() if key != "max_updates"}
    return unbudgeted(recipe).model_copy(update={"settings": recipe.settings | {"train": train}})


def _bucket_folder(uri: str, waits: bool) -> Folder:
    """Open an s3:// address. It is recorded and shown, so one with a credential is refused, and not repeated."""
    parts = urlsplit(uri)
    if parts.scheme != "s3" or not parts.netloc:
        raise StoreError("--workspace takes a folder or s3://BUCKET/PATH")
    if "@" in uri or parse_qs(parts.query).keys() - _S3_OPTIONS:
        raise StoreError(
            f"a workspace's address takes only the options {', '.join(_S3_OPTIONS)}; "
            "give credentials as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, on every node"
        )
    try:
        filesystem, path = (patient(fs.FileSystem.from_uri) if waits else fs.FileSystem.from_uri)(uri)
    except (OSError, ValueError) as error:
        raise StoreError(f"{uri} cannot be opened ({error}); check the bucket, and AWS_ENDPOINT_URL") from None
    return Folder(filesystem, path.rstrip("/"))
