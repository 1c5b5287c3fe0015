"""The classifier being taught, and the graph and feature operations that it runs on."""
