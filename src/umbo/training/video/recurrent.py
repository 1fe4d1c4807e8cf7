"""Shaikh et al.'s layers after the ResNet: an LSTM, attention over time, drum features, and a diagnosis from those."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from umbo.model.card import DIAGNOSIS, DRUM_FEATURES, Output

_UNITS_OF_AN_UNLABELLED_FEATURE = 3


class Recurrent(nn.Module):
    """The diagnosis sees only the feature layer. A feature that nobody labelled keeps units that it may use freely."""

    def __init__(self, width: int, hidden: int, outputs: Sequence[Output], dropout: float) -> None:
        super().__init__()
        diagnosis, *self.features = outputs
        unlabelled = set(DRUM_FEATURES) - {feature.name for feature in self.features}
        self._units = [len(feature.classes) for feature in self.features]
        units = sum(self._units) + _UNITS_OF_AN_UNLABELLED_FEATURE * len(unlabelled)
        self.entry = nn.Sequential(nn.LayerNorm(width), nn.Dropout(dropout))
        self.lstm = nn.LSTM(width, hidden, batch_first=True)
        self.attention = nn.Sequential(nn.Linear(hidden, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False))
        self.feature_layer = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, units))
        self.diagnosis_layer = nn.Linear(units, len(diagnosis.classes))

    def extra_repr(self) -> str:
        return f"units={self._units}"  # the exporter tells graphs apart by their repr

    def forward(self, vectors: Tensor, is_padding: Tensor | None = None) -> dict[str, Tensor]:
        """Clips x frames x width to each output's logits. Padding comes last, where the LSTM cannot pass it on."""
        states, _ = self.lstm(self.entry(vectors))
        scores = self.attention(states)
        if is_padding is not None:
            scores = scores.masked_fill(is_padding[..., None], -torch.inf)
        units = self.feature_layer((scores.softmax(dim=1) * states).sum(dim=1))
        logits, start = {DIAGNOSIS: self.diagnosis_layer(units)}, 0
        for feature, count in zip(self.features, self._units, strict=True):
            logits[feature.name], start = units[:, start : start + count], start + count
        return logits

    @torch.no_grad()
    def each(self, clips: Iterable[Tensor]) -> dict[str, Tensor]:
        """The same for clips that come one at a time."""
        said = [self(vectors[None]) for vectors in clips]
        return {name: torch.cat([logits[name] for logits in said]) for name in said[0]}
