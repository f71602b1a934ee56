"""The workspace: every artifact, found by the step that makes it."""

from pathlib import Path

from pyarrow import fs
from pydantic import BaseModel

from results_store.artifact import Artifact, Attempt, Recipe, earliest
from results_store.errors import StoreError
from results_store.folder import Folder
from results_store.step import Step, digest_of, members

FORMAT = 1
_MARKER = "workspace.json"


class _Marker(BaseModel):
    format: int


class Workspace:
    """Opening a workspace writes nothing; `create` does."""

    def __init__(self, location: str | Path) -> None:
        if "://" in str(location):
            raise StoreError(f"{location}: a workspace is a folder; give a path that every node can reach")
        path = Path(location).expanduser().resolve()
        if path.is_file():
            raise StoreError(f"{path} is a file; give --workspace a folder")
        self.location = str(path)
        self.root = Folder(fs.LocalFileSystem(), path.as_posix())
        marker = self.root.read_record(_MARKER, _Marker)
        if marker and marker.format > FORMAT:
            raise StoreError(f"{path} has format {marker.format}, and this lexgrid reads up to {FORMAT}; upgrade it")

    def exists(self) -> bool:
        return self.root.read_record(_MARKER, _Marker) is not None

    def create(self) -> None:
        if not self.exists():
            self.root.write_record(_MARKER, _Marker(format=FORMAT))

    def view(self) -> "View":
        return View(self)

    def home(self, recipe: Recipe) -> Folder:
        """The folder of all attempts at a recipe."""
        return self.root / recipe.kind / fingerprint(recipe)


class View:
    """Looks artifacts up, once each: it misses what others commit later, and sees its own commits."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._by_step: dict[Step, Artifact | None] = {}
        self._by_home: dict[str, Artifact | None] = {}

    def recipe(self, step: Step) -> Recipe | None:
        """The step with its inputs replaced by their digests, or None while an input is missing."""
        inputs = {}
        for role, group in step.inputs().items():
            digests = []
            for member in members(group):
                if not (artifact := self.find(member)):
                    return None
                digests.append(artifact.digest)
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
        if step not in self._by_step:
            recipe = self.recipe(step)
            self._by_step[step] = (self._stored(recipe) or self._within_budget(recipe)) if recipe else None
        return self._by_step[step]

    def get(self, step: Step) -> Artifact:
        if not (artifact := self.find(step)):
            raise StoreError(f"{self.workspace.location} lacks a {step.kind} that is needed; launch the grid again")
        return artifact

    def attempt(self, step: Step, *, within_budget: bool = False) -> Attempt:
        """Start on a step. Work that ended `within_budget` is filed without it, and so serves every larger one."""
        recipe = self.required_recipe(step)
        self._by_step = {known: found for known, found in self._by_step.items() if found}
        self._by_home = {home: found for home, found in self._by_home.items() if found}
        recipe = _unbudgeted(recipe) if within_budget else recipe
        return Attempt(self.workspace.home(recipe), recipe)

    def _stored(self, recipe: Recipe) -> Artifact | None:
        home = self.workspace.home(recipe)
        if home.path not in self._by_home:
            self._by_home[home.path] = earliest(home)
        return self._by_home[home.path]

    def _within_budget(self, recipe: Recipe) -> Artifact | None:
        if recipe.budget is None or not (artifact := self._stored(_unbudgeted(recipe))):
            return None
        return artifact if (artifact.manifest.spent or 0) <= recipe.budget else None


def fingerprint(recipe: Recipe) -> str:
    return digest_of([recipe.kind, recipe.version, recipe.settings, recipe.inputs, recipe.budget])


def _unbudgeted(recipe: Recipe) -> Recipe:
    return recipe.model_copy(update={"budget": None})
