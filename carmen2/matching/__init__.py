"""A profile string -> scored readings -> a place."""
