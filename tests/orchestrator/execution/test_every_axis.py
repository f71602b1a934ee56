"""The new steps through real Ray."""

from tests.support.varied import varied_project

EXPERIMENTS = """\
experiments:
  a:
    kind: bilingual
    languages: [gu]
    grid: {direction: [both], script: [latin], vocab: [auto], data.pairs: [300]}
    tokeniser: {type: unigram, sampling: 0.5}
    train: {max_updates: 10}
  b: {kind: fewshot, parent: a, languages: [bn], grid: {examples: [50]}, tokeniser: {extend: 5}}
"""


def test_a_launch_with_the_new_axes_makes_what_one_process_does_and_refuses_too_many_pairs(tmp_path, cluster):
    on_ray, alone = (varied_project(tmp_path / name, EXPERIMENTS) for name in ("ray", "alone"))
    launch = ("launch", "grid.yaml", "--address", cluster.address)
    refused = on_ray.run(*launch, "--set=experiments.a.grid.data.pairs=[1k]", status=2)
    assert "gu has 600 clean training pairs" in refused.stderr
    assert not on_ray.made("model")
    assert "en→bn" in on_ray.run(*launch).stdout
    alone.work()
    assert on_ray.weights() == alone.weights()
