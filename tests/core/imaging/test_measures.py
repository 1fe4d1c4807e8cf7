import cv2
import numpy as np
import pytest

from tests.pictures import blurred, in_speculum
from umbo.core.imaging.crop import View, disc
from umbo.core.imaging.field import Circle
from umbo.core.imaging.quality import contrast, gradient_strength, lack_of_blur, laplacian_variance, measured
from umbo.core.pipeline.keyframes import ScoredFrame
from umbo.io.media import Frame


def view_of(picture):
    return ScoredFrame.at(Frame.from_rgb(picture)).view


def round_view(grey):
    return View((grey * disc(224))[..., None].repeat(3, axis=2).astype(np.uint8), disc(224), Circle(0.5, 0.5, 0.5))


@pytest.mark.parametrize("measure", [laplacian_variance, gradient_strength, lack_of_blur])
def test_blur_lowers_a_score_of_focus(measure):
    sharp, soft, softer = (measured(view_of(blurred(in_speculum(), share)), measure) for share in (1e-4, 0.004, 0.01))
    assert sharp > soft > softer


@pytest.mark.parametrize("measure", [laplacian_variance, gradient_strength, lack_of_blur, contrast])
def test_the_rim_of_the_field_counts_for_nothing(measure):
    assert measured(round_view(np.full((224, 224), 200)), measure) == pytest.approx(0, abs=1e-3)


def test_stripes_have_the_scores_that_arithmetic_gives():
    stripes = round_view(100 + 20 * (np.arange(224) % 2) * np.ones((224, 1)))
    assert measured(stripes, contrast) == pytest.approx(10, rel=0.01)
    assert measured(stripes, laplacian_variance) == pytest.approx(40**2, rel=0.01)


def test_lack_of_blur_sees_shake_and_ignores_contrast():
    noise = np.random.default_rng(0).uniform(0, 250, (224, 224))
    sharp, faint, shaken = (measured(round_view(g), lack_of_blur) for g in (noise, noise / 3, cv2.blur(noise, (15, 1))))
    assert faint == pytest.approx(sharp, abs=0.01)
    assert shaken < sharp - 0.1
