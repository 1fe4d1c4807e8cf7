"""From a folder, a table or consented records to a case set."""
