"""Tables of findings: CSV, TSV, xlsx, JSON Lines and JSON arrays."""
