"""From what a model makes of unseen ears to its calibration, figures and report."""
