"""State columns. Each is a function from an `ActiveLearner` to [B, N] values in [0, 1]."""
