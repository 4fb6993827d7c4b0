"""The point that stands as the truth when a model is trained or scored."""

from carmen2.resolvers.geotag import geotag_of as geotag_of
