"""Evidence made to order, for testing rules apart from any model."""

from umbo.core.model.card import Thresholds
from umbo.core.pipeline.prediction import FrameScores, Prediction, SegmentPrediction

CLASSES = (
    *("normal", "wax", "acute_otitis_media", "effusion"),
    *("chronic_otitis_media", "tympanosclerosis", "tube", "otitis_externa"),
)
SCORES = FrameScores(sharpness=0.4, brightness=0.8, glare=0)


def segment(*, classes=CLASSES, shows_drum=True, least_normal=None, start_s=0.0, findings=None, **shares):
    """The named classes get these probabilities, and the others share what is left."""
    rest = (1 - sum(shares.values())) / max(1, len(classes) - len(shares))
    probabilities = dict(sorted(((c, shares.get(c, rest)) for c in classes), key=lambda item: -item[1]))
    return SegmentPrediction(
        start_s=start_s,
        end_s=start_s + 2,
        frame_times_s=(start_s,),
        probabilities=probabilities,
        findings=findings or {},
        frame_probabilities=(probabilities if least_normal is None else {"normal": least_normal},),
        shows_drum=shows_drum,
        scores=SCORES,
        outline=None,
    )


def prediction(*segments, thresholds=None, **more):
    return Prediction(
        width=640,
        height=480,
        model="test",
        classes=tuple(segments[0].probabilities) if segments else CLASSES,
        thresholds=thresholds or Thresholds(read=0.6, normal=0.8),
        scores=SCORES,
        segments=segments,
        **more,
    )


def labelled(held_out, temperature=1, **changes):
    """A prediction for each row of logits, with its label."""
    return [
        (
            prediction(segment(classes=held_out.classes, **dict(zip(held_out.classes, row, strict=True)), **changes)),
            label,
        )
        for row, label in zip(held_out.probabilities(temperature).tolist(), held_out.labels, strict=True)
    ]
