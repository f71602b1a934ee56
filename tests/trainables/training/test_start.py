import torch

from trainables.training.start import with_new_rows


def test_new_rows_start_from_their_origins_and_the_tags_move_along():
    before = torch.randn(22, 3)
    added = [before[7], before[8:10].mean(0), before[4:20].mean(0), before[20], before[21], before[21]]
    after = with_new_rows(before, 20, [[7], [8, 9], []], tags=[1], marks=(0, 0))
    torch.testing.assert_close(after, torch.cat([before[:20], torch.stack(added)]))


def test_a_parents_marks_move_behind_the_new_tags_and_new_marks_follow():
    before = torch.randn(24, 3)
    after = with_new_rows(before, 20, [[7]], tags=[1], marks=(2, 3))
    torch.testing.assert_close(after[:-1], before[[*range(20), 7, 20, 21, 21, 22, 23]])
    torch.testing.assert_close(after[-1], before[4:20].mean(0))
