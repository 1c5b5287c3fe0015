"""Edge, feature and label tables, as files or DataFrames."""
