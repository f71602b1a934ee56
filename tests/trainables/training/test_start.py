import torch

from trainables.training.start import with_new_rows


def test_new_rows_start_from_their_origins_and_the_tags_move_along():
    before = torch.randn(22, 3)
    added = [before[7], before[8:10].mean(0), before[4:20].mean(0), before[20], before[21], before[21]]
    after = with_new_rows(before, 20, [[7], [8, 9], []], tags=[1])
    torch.testing.assert_close(after, torch.cat([before[:20], torch.stack(added)]))
