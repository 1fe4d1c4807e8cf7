"""From a model and labelled data, or from any model's predictions, to a report. `run` is the way in."""
