"""Patients, visits and captures in one private folder. Start at `Store`."""

from umbo.clinic.records.entries import EarEntries, Entries, Findings, Settings
from umbo.clinic.records.errors import ConflictError, NotFoundError, RecordError, StorageError
from umbo.clinic.records.patient import Patient, Person
from umbo.clinic.records.store import Store, default_folder
from umbo.clinic.records.visit import (
    Amendment,
    Capture,
    Confirmation,
    EarRecord,
    FieldChange,
    NewCapture,
    Stage,
    Visit,
    VisitSummary,
    best_frames,
)

__all__ = [
    "Amendment",
    "Capture",
    "Confirmation",
    "ConflictError",
    "EarEntries",
    "EarRecord",
    "Entries",
    "FieldChange",
    "Findings",
    "NewCapture",
    "NotFoundError",
    "Patient",
    "Person",
    "RecordError",
    "Settings",
    "Stage",
    "StorageError",
    "Store",
    "Visit",
    "VisitSummary",
    "best_frames",
    "default_folder",
]
