"""Each recipe is a module with a `Settings` model and a `Recipe` class: see `umbo.research.training.recipe`."""

NAMES = ("umbo", "viscaino", "livingstone", "shaikh", "lu", "asan")
