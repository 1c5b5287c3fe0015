"""The environment: one batched episode, and its Gymnasium faces."""
