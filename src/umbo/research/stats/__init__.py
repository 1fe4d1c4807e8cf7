"""Metrics, intervals and tests: arrays in, numbers out.

The formulas are written out because statsmodels and scikit-learn take longer to import than a report takes to make,
and cannot compute every bootstrap draw at once. The tests check them against those libraries.
"""
