"""Descriptors with classifiers on top: training without a network."""
