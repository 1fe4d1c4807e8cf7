import numpy as np
from scipy.fft import dctn

from umbo.core.model import descriptors


def test_coefficients_are_scipys_in_jpegs_zigzag_order():
    grey = np.random.default_rng(0).integers(0, 256, (20, 27), np.uint8)
    blocks = [grey[top : top + 8, left : left + 8] for top in (0, 8) for left in (0, 8, 16)]
    expected = [dctn(block.astype(float), norm="ortho").ravel()[[1, 8, 16, 9, 2, 3, 10, 17]] for block in blocks]
    np.testing.assert_allclose(descriptors.coefficients(np.dstack([grey] * 3)), expected, atol=1e-3)


def test_levels_are_equally_likely_under_a_laplace_distribution():
    samples = np.random.default_rng(0).laplace(scale=[3, 40], size=(50_000, 2))
    scales = descriptors.laplace_scales(samples)
    np.testing.assert_allclose(scales, [3, 40], rtol=0.02)
    levels, counts = np.unique(descriptors.quantised(samples, scales), return_counts=True)
    assert levels.tolist() == list(range(-8, 9))
    np.testing.assert_allclose(counts[1:-1] / samples.size, 1 / 16, rtol=0.05)
