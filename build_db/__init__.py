"""The recipe for the shipped data. Run it with ``python -m build_db``."""
