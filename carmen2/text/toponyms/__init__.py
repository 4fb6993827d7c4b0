"""A document -> the place names in it, resolved together."""
