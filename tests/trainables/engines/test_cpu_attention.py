import math
import subprocess
import sys

import pytest
import torch
from torch.nn import functional

from trainables.engines.cpu.attention import GatheredAttention


@pytest.mark.parametrize("count", [1, 15, 16, 41])
@pytest.mark.parametrize("masked", [False, True])
def test_gathered_attention_equals_torchs_over_copies(count, masked):
    torch.manual_seed(0)
    queries, keys, values = torch.randn(7, 3 * 12) * 4, torch.randn(200, 12), torch.randn(200, 12)
    places = torch.rand(7, 3, 200).argsort()[:, :, :count].sort().values
    bias = torch.where(torch.arange(count) <= torch.arange(7)[:, None, None] * 5, 0.0, -math.inf) if masked else None
    expected = functional.scaled_dot_product_attention(
        queries.view(7, 3, 1, 12), keys[places], values[places], bias[:, None] if masked else None
    )
    gathered = GatheredAttention(places, bias)
    for _ in range(2):  # every layer uses the same one
        torch.testing.assert_close(gathered.attend(queries, keys, values), expected.view(7, -1))


def test_users_see_no_warning_about_sparse_tensors():
    program = (
        "import torch; from trainables.engines.cpu.attention import GatheredAttention as Attention;"
        "print(Attention(torch.tensor([[[0, 1]]])).attend(torch.ones(1, 1), torch.ones(2, 1), torch.eye(2, 1)).item())"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("0.5\n", "")
