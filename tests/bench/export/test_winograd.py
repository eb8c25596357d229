import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from bench.export.winograd import WinogradConv2d, use_winograd
from methods.convolutions import Conv2d

pytestmark = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="used with AVX only"
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    count=st.integers(1, 2),
    sides=st.tuples(st.integers(2, 9), st.integers(512, 515)).flatmap(st.permutations),
    mode=st.sampled_from(["reflect", "zeros"]),
    bias=st.booleans(),
)
def test_it_gives_the_plain_convolutions_values(count, sides, mode, bias):
    torch.manual_seed(0)
    plain = Conv2d(5, 7, 3, padding=1, padding_mode=mode, bias=bias)
    maps = torch.randn(count, 5, *sides).contiguous(memory_format=torch.channels_last)
    with torch.no_grad():
        torch.testing.assert_close(WinogradConv2d(plain)(maps), plain(maps), atol=1e-4, rtol=0)


def test_only_wide_layers_of_its_shape_are_replaced():
    shapes = [(128, 3, 1, 1), (64, 3, 1, 1), (128, 3, 2, 1), (128, 1, 1, 0), (128, 3, 1, 0)]
    network = nn.Sequential(*(Conv2d(128, *shape) for shape in shapes))
    use_winograd(nn.Sequential(network))
    assert [isinstance(layer, WinogradConv2d) for layer in network] == [True] + [False] * 4
