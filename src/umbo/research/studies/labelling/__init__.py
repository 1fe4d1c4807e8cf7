"""Blind labelling of cases and of frame clusters, its agreement, and the tables that it makes."""
