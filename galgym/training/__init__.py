"""Training policies: REINFORCE, A2C and PPO on Stable-Baselines3, and the runs that they leave."""
