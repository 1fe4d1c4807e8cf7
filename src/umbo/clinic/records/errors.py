"""Why a record could not be read or changed. Unless the message says otherwise, nothing was changed."""

from umbo.errors import UmboError


class RecordError(UmboError):
    """A change that the rules do not allow, such as saving a visit without a patient."""


class NotFoundError(RecordError):
    """No such patient, visit or capture, or not any more."""


class ConflictError(RecordError):
    """Someone else changed the record since it was read. Read it again."""


class StorageError(RecordError):
    """The disk is full, or the data folder cannot be used."""
