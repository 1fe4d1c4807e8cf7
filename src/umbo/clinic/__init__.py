"""What a clinic keeps and hands on: records and exports."""
