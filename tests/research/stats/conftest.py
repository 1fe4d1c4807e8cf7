from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def answers():
    """Synthetic answers for 150 cases of four classes, with tied scores."""
    rng = np.random.default_rng(3)
    truth = rng.choice(4, 150, p=[0.5, 0.25, 0.15, 0.1])
    logits = rng.normal(size=(150, 4)) + 1.3 * np.eye(4)[truth]
    shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    return SimpleNamespace(truth=truth, predicted=shares.argmax(axis=1), shares=shares, tied=shares.round(1))
