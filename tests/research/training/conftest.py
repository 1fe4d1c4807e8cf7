import pytest


class ModuleThatTrains(pytest.Module):
    """Skipped before it is imported, since it may import torch at its top."""

    def collect(self):
        pytest.importorskip("timm", reason="needs the train extra")
        return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return ModuleThatTrains.from_parent(parent, path=module_path)
