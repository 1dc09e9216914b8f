description: For something that every reply must say. One adapter, rewarded for that alone.
lora: {rank: 32, alpha: 32}
grpo: {steps: 36, learning_rate: 4e-4, decay: 0.6, prompts_per_step: 12, generations: 4, kl: 0.05, interval: 12, patience: 0}
strategies:
  disclosure: {levels: 1, relevance: 0.5}
