"""The built-in resolvers, one to a file."""
