"""Data sets, evaluation, adaptation, training and studies."""
