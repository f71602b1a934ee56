"""Temperature sampling of language pairs."""

from collections.abc import Sequence


def temperature_shares(sizes: Sequence[int], temperature: float) -> list[float]:
    """p ∝ (D / ΣD)^(1/T): the corpora's own proportions at T = 1, and ever more even above."""
    weights = [(size / sum(sizes)) ** (1 / temperature) for size in sizes]
    return [weight / sum(weights) for weight in weights]
