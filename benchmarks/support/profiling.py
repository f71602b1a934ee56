"""Where a CPU's time goes."""

from collections import defaultdict
from collections.abc import Callable

from torch.profiler import ProfilerActivity, profile

from benchmarks.support.measuring import seconds

_KINDS = {
    "the weights' products": ("mm", "addmm", "addmm_", "_linear_pointwise"),
    "attention": (
        "bmm",
        "sparse_sampled_addmm",
        "_embedding_bag_forward_only",
        "_scaled_dot_product_flash_attention_for_cpu",
    ),
    "softmax": ("_softmax", "_log_softmax", "_softmax_backward_data"),
    "copying and filling": ("copy_", "cat", "fill_", "zero_", "index", "index_select", "index_copy_"),
    "layer norm": ("native_layer_norm", "native_layer_norm_backward"),
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names}


def print_profile(title: str, work: Callable[[], object]) -> None:
    """The shares of the wall time. Only the calling thread's operations are seen, and the profiler's cost counts."""
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        elapsed = seconds(work)
    shares: dict[str, float] = defaultdict(float)
    for event in profiler.key_averages():
        kind = _KIND_OF.get(event.key.rpartition("::")[2], "other operations")
        shares[kind] += event.self_cpu_time_total / 1e6 / elapsed
    shares["outside torch"] = 1 - sum(shares.values())
    ranked = sorted(shares, key=lambda kind: -shares[kind])
    print(f"profile of {title}, {elapsed:.1f} s:", ", ".join(f"{shares[kind]:.0%} {kind}" for kind in ranked))
