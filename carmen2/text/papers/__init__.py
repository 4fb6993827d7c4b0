"""Four published systems as text models. Each needs an extra, so none is imported here."""
