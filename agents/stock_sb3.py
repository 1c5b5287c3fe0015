"""Stable-Baselines3's own PPO, unchanged. `GraphPolicy` obeys the mask, and fits a graph of any size.

python agents/stock_sb3.py
"""

from stable_baselines3 import PPO

import galgym

if __name__ == "__main__":
    envs = galgym.sb3.make_vec_env(["synthetic1"], n_envs=8)
    # One rollout is one episode of each env: the budget on synthetic1 is 30.
    model = PPO(
        galgym.sb3.GraphPolicy, envs, n_steps=30, batch_size=120, n_epochs=2, gamma=1, learning_rate=0.01
    )
    model.learn(total_timesteps=15_000)

    episodes = galgym.evaluate(["random", galgym.sb3.as_agent(model)], graphs=["synthetic3"], seeds=10)
    print(galgym.summarize(episodes).to_string())
