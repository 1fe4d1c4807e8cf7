"""The layers and training loops that the recipes' networks share."""
