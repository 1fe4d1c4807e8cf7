"""Tympanograms: typed entries and raw curves, and what they mean at a given age."""
