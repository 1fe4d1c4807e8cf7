"""A texture as the frequency of each texton, or typical filter response."""

import numpy as np

from umbo.arrays import Floats

RESPONSES = 8
"""Both filter banks describe a place by this many numbers."""


def texton_shares(responses: Floats, textons: Floats) -> Floats:
    """The share of the places (places x responses) that lie nearest to each texton."""
    nearness = responses @ textons.T
    nearness -= (textons**2).sum(axis=1) / 2
    counts = np.bincount(nearness.argmax(axis=1), minlength=len(textons))
    return (counts / len(responses)).astype(np.float32)
