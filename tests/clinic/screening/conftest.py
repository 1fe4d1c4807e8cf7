from tests.clinic.records.conftest import store

__all__ = ["store"]
