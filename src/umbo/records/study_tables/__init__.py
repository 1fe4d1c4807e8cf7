"""The tables of labelling, reader studies and practice. They are here because the database has one history."""

from umbo.records.study_tables import labelling, practice, shared

__all__ = ["labelling", "practice", "shared"]
