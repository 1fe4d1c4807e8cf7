"""From a plan's folders and tables to checked, cached examples and their folds."""
