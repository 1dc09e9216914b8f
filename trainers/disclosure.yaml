description: For something that every reply must say. The model is taught its own best replies, and GRPO goes on from there.
lora: {rank: 16, alpha: 16}
sft: {steps: 30, learning_rate: 5e-4, prompts_per_step: 12, generations: 2, interval: 10}
grpo: {steps: 6, learning_rate: 2e-4, prompts_per_step: 6, generations: 4, patience: 0}
strategies:
  disclosure: {levels: 1}
