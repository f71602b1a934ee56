"""The CPU's kernels, beyond what every engine is held to: odd shapes, dropout, threads and their building."""

import shutil

import pytest
import torch
from torch.profiler import profile

from tests.support.stock import flat, gradients_of, new_engine, random_pairs, stock_loss, tiny
from trainables.engines.cpu.kernels import build, calls
from trainables.engines.cpu.kernels.calls import Drop, Parameter
from trainables.engines.tuned.dropout import Dropout
from trainables.hardware.device import CPU, ONEDNN_SHAPES, Device


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(1)


@pytest.fixture
def rebuilt():
    """Forgets the libraries that are loaded, before the test and after it."""

    def forget():
        build.library.cache_clear()
        build.kernel_problem.cache_clear()

    forget()
    yield
    forget()


def stirred(settings, vocabulary, precision="fp32"):
    """With biases and gains that are not 0 and 1, and attention that is not even."""
    engine, chance = new_engine(settings, vocabulary, Device(CPU, precision), seed=3), torch.Generator().manual_seed(0)
    assert (engine.name, build.kernel_problem(precision == "bf16")) == ("cpu", None)
    for parameter in engine.network.parameters():
        parameter.data += 0.1 * torch.randn(parameter.shape, generator=chance)
    return engine


def assert_fairseqs(engine, pairs):
    loss, gradients = gradients_of(engine, pairs)
    expected = stock_loss(engine.network, pairs, 0.2)[0]
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    for ours, theirs in zip(gradients, torch.autograd.grad(expected, [*engine.network.parameters()]), strict=True):
        assert (ours - theirs).norm() < 1e-4 * theirs.norm() + 1e-3


@pytest.mark.parametrize(
    ("dim", "heads", "ffn", "longest", "threads"),
    [(4, 4, 1, 3, 1), (30, 2, 37, 40, 3), (34, 2, 48, 70, 1), (96, 2, 33, 20, 2), (80, 1, 16, 1022, 16)],
)
def test_any_shape_gives_fairseqs_gradients(vocabulary, dim, heads, ffn, longest, threads):
    torch.set_num_threads(threads)
    engine = stirred(tiny(dim=dim, heads=heads, ffn=ffn, layers=1), vocabulary)
    empty = random_pairs(vocabulary, 1, seed=1)[0][0][:0]
    assert_fairseqs(engine, [*random_pairs(vocabulary, 3, 0, longest), (empty, empty)])


@pytest.mark.parametrize("compiler", ["cc -mno-avx512f", "cc -mno-avx", "clang"])
def test_other_vector_widths_and_compilers_give_them_too(vocabulary, rebuilt, monkeypatch, compiler):
    if not shutil.which(compiler.split()[0]) or "sse2" not in build.instruction_sets():
        pytest.skip(f"{compiler} is not for this machine")
    monkeypatch.setenv("CC", compiler)
    if compiler == "clang":  # as on macOS
        monkeypatch.setattr(build, "_FLAGS", [each.replace("-fopenmp", "-fopenmp-simd") for each in build._FLAGS])
    assert_fairseqs(stirred(tiny(dim=44, heads=2), vocabulary), random_pairs(vocabulary, 9, 0, longest=50))


@pytest.mark.parametrize("kind", ["dropout", "attention_dropout", "activation_dropout"])
def test_the_way_back_drops_what_the_way_forward_did(vocabulary, monkeypatch, kind):
    """So the gradient is the derivative of the loss, under masks that stay as they are."""
    monkeypatch.setattr(Dropout, "key", lambda _: 0x0123456789ABCDEF)
    engine, pairs = stirred(tiny(**{kind: 0.4}), vocabulary), random_pairs(vocabulary, 4, seed=0, longest=50)
    loss, gradients = gradients_of(engine, pairs)
    assert loss.item() != pytest.approx(stock_loss(engine.network.eval(), pairs, 0.2)[0].item(), rel=1e-4)
    norm, losses = flat(gradients).norm().item(), []
    for distance in (0.005, -0.01):
        for parameter, gradient in zip(engine.network.parameters(), gradients, strict=True):
            parameter.data += distance / norm * gradient
        losses.append(gradients_of(engine, pairs)[0].item())
    assert (losses[0] - losses[1]) / 0.01 == pytest.approx(norm, rel=0.005)


def test_each_kind_of_dropout_is_drawn_as_often_as_fairseq_draws_it(vocabulary, monkeypatch):
    engine, ours, theirs = stirred(tiny(dropout=0.3, attention_dropout=0.2, activation_dropout=0.1), vocabulary), [], []
    pairs, of = random_pairs(vocabulary, 2, seed=0), Drop.of
    monkeypatch.setattr(Drop, "of", lambda rate, key: ours.append(rate) or of(rate, key))
    gradients_of(engine, pairs)
    for module in engine.network.modules():
        module.skip_embed_dim_check = module.onnx_trace = True  # or attention goes to torch, past fairseq's dropout
        if type(module).__name__ == "FairseqDropout":
            module.register_forward_hook(lambda module, *_: theirs.append(module.p))
    engine.network.decoder.embed_positions.onnx_trace = engine.network.encoder.embed_positions.onnx_trace = False
    stock_loss(engine.network, pairs, 0.2)
    assert [*filter(None, ours)] == theirs


def test_dropout_drops_its_share_without_a_pattern():
    def kept(key):
        return calls.activate(torch.ones(1024, 1024), Parameter(*torch.zeros(2, 1024)), Drop.of(0.3, key))[0]

    mask, other = kept(Dropout(0).key()), kept(Dropout(0).key() + 1)
    assert ((mask == 0).float().mean(), mask.mean()) == pytest.approx((0.3, 1), abs=0.003)
    for neighbour in (mask.roll(1, 0), mask.roll(1, 1), mask.roll(16, 1), other):
        assert abs(torch.corrcoef(torch.stack([mask.flatten(), neighbour.flatten()]))[0, 1]) < 0.005


def test_attention_drops_each_weight_by_itself():
    """Even weights over values that are rows of the identity: the output is the mask."""
    length, starts = 48, torch.tensor([0, 48, 96])
    keys = torch.cat([torch.zeros(96, 96), torch.eye(length).repeat(2, 2)], 1)
    bias, drop = Parameter(*torch.zeros(2, 3 * 96)), Drop.of(0.5, Dropout(0).key())
    mask = calls.attend(torch.zeros(96, 96), keys, (starts, starts), bias, 2, drop, causal=False)[0] * length / 2
    assert (mask.round().unique().tolist(), mask.mean()) == ([0, 1], pytest.approx(0.5, abs=0.02))
    assert len(mask.round().view(-1, length).unique(dim=0)) == 2 * 96


def test_several_threads_repeat_exactly(vocabulary):
    torch.set_num_threads(5)
    engine, pairs = stirred(tiny(dropout=0.1, attention_dropout=0.1), vocabulary), random_pairs(vocabulary, 40, seed=0)
    first, *others = (flat(gradients_of(engine, pairs)[1]) for _ in range(4))
    assert all(torch.equal(first, other) for other in others)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("poison", [torch.nan, torch.inf])
def test_a_diverged_weight_shows_in_the_loss(vocabulary, precision, poison):
    engine = stirred(tiny(), vocabulary, precision)
    engine.network.encoder.layers[0].fc2.weight.data[0, 0] = poison
    assert not gradients_of(engine, random_pairs(vocabulary, 4, seed=0))[0].isfinite()


def test_matmuls_in_bf16_have_so_few_shapes_that_onednn_keeps_the_code_of_all(vocabulary, monkeypatch):
    monkeypatch.setattr("trainables.hardware.matmul.is_amd_with_avx512", lambda: False)

    def shapes(precision):
        engine = stirred(tiny(layers=1, dim=8, ffn=40), vocabulary, precision)
        with profile(record_shapes=True) as profiler:
            for count in range(20, 125, 3):  # 300 to 2,000 tokens
                gradients_of(engine, random_pairs(vocabulary, count, seed=count))
        return {str(event.input_shapes) for event in profiler.events() if event.name in ("aten::mm", "aten::addmm_")}

    assert 0 < len(shapes("bf16")) <= ONEDNN_SHAPES < len(shapes("fp32")) / 2


@pytest.mark.parametrize("compiler", ["no-such-compiler", "cc --no-such-flag"])
def test_without_a_compiler_it_says_so_and_trains_all_the_same(vocabulary, rebuilt, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    engine, pairs = new_engine(tiny(), vocabulary, log=(said := []).append), random_pairs(vocabulary, 4, seed=0)
    loss, _ = gradients_of(engine, pairs)
    assert loss.item() == pytest.approx(stock_loss(engine.network, pairs, 0.2)[0].item(), rel=1e-5)
    (line,) = said
    assert [part in line for part in ("more slowly", "no-such-", "install gcc")] == [True] * 3
