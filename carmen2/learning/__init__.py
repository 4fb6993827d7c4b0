"""Aliases and text models, learned from the user's own geotagged tweets."""
