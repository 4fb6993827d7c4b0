"""Scores resolvers and databases against the geotags of tweets. `run.evaluate` is the way in."""
