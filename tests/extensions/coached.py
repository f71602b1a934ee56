"""A kind with two parents: a new model learns the translations of both."""

from orchestrator.kinds.taught import Taught, student


class Coached(Taught, frozen=True):
    second: str

    def parent_experiments(self):
        return {"parent": self.parent, "second": self.second}

    def children(self, expansion, parent, point):
        (second,) = (trial for trial in expansion.parents[self.second] if trial.seed == parent.seed)
        yield student(expansion, point, [parent, second])
