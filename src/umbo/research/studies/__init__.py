"""Labelling, reader studies and practice, and the case sets, projects, participants and answers that they share."""
