"""From posts to a study: a home for each user, counts by region, maps and a record of the run."""
