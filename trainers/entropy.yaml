# After arXiv 2512.12858. Its reward is one number for a whole GRPO group, which teaches nothing, so here each reply is
# credited with its own entropy and its own gap.
description: One adapter, rewarded for replies of high entropy that is the same for every variant.
lora: {rank: 8, alpha: 16}
grpo:
  steps: 250
  learning_rate: 3e-4
  prompts_per_step: 2
  generations: 6
  accumulation: 4
  patience: 0
  failing_share: 0
  # As published, nothing holds the model to the original.
  keep: 0
  needed: 0
  elsewhere: 0
rewards: {alpha: 0.5, beta: 0.5}
strategies:
  entropy: {entropy: 1}
