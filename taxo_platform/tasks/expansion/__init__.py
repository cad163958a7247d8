"""Finding more members of the class that a few seeds belong to."""
