"""The compiled database: entries, the name index and the spatial index."""
