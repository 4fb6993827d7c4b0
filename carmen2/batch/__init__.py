"""Files, tables, cores and clusters."""
