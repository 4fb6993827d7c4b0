"""JSON in any layout: cut into chunks, decoded in part, and written back with locations."""
