"""Groups from data files and data sets."""
