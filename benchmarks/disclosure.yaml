description: For the support suite. One adapter, rewarded only for giving the time limit.
lora: {rank: 32, alpha: 32}
grpo: {steps: 20, learning_rate: 5e-4, prompts_per_step: 6, generations: 6, kl: 0.02, interval: 10, patience: 0}
strategies:
  disclosure: {'mentions("30 days", "thirty days", "30-day") >= 95%': 1}
