"""The tables that only practice uses."""
