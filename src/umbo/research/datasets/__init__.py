"""Labelled photos and clips."""
