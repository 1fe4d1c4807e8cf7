from types import SimpleNamespace

import numpy as np
import pytest

from tests.pictures import in_speculum
from umbo.core.model.card import InputSpec
from umbo.core.pipeline.keyframes import ScoredFrame
from umbo.core.pipeline.prediction import Obstacle
from umbo.core.pipeline.segments import Selection
from umbo.io.media import Frame
from umbo.research.evaluation.cases import Predicted, PredictedColumn, score
from umbo.research.evaluation.comparison import control_of
from umbo.research.evaluation.from_model import whole_and_blanked
from umbo.research.stats.intervals import Bootstrap


def test_the_classifier_sees_the_rim_and_not_the_centre_even_of_a_refused_picture():
    def brightness_at(column):
        return SimpleNamespace(
            card=SimpleNamespace(spec=InputSpec(size=100)),
            vector=lambda view, encoding=None: view[50, column].max() / 255,
            probabilities=lambda vectors: {"lit": vectors[0]},
        )

    scored = ScoredFrame.at(Frame.from_rgb(in_speculum(np.full((480, 480, 3), 200, np.uint8))))
    refused = Selection((), scored, Obstacle.NOT_AN_EAR)
    centre, rim = (
        [answer.probabilities["lit"] for answer in whole_and_blanked(refused, brightness_at(column), None)]
        for column in (15, 6)
    )
    assert centre[0] > 0 == centre[1]
    assert rim[0] == rim[1] > 0


@pytest.mark.parametrize(("leak", "flagged"), [(0, False), (0.4, True)])
def test_a_class_that_shows_in_the_rim_is_flagged(leak, flagged):
    is_wax = np.arange(200) % 2
    shares = 0.6 * np.random.default_rng(0).random(200) + leak * is_wax
    answers = PredictedColumn(
        ("normal", "wax"), [Predicted.likeliest({"normal": 1 - one, "wax": one}) for one in shares]
    )
    scored = score([answers.classes[at] for at in is_wax], answers)
    assert control_of(scored, scored, Bootstrap(np.arange(200))).above_chance is flagged
