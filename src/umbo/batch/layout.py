"""The names in the folder that `--out` fills."""

LOG = "readings.jsonl"
TABLE = "readings.csv"
CONTACT_SHEET = "index.html"
MORE_SHEETS = "contact-sheets"
PICTURES = "best-frames"
LOCK = ".umbo-lock"
