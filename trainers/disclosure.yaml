description: For something that every reply must say. The model is taught its own best replies, and GRPO goes on from there.
lora: {rank: 16, alpha: 16}
sft: {steps: 20, learning_rate: 5e-4, prompts_per_step: 12, generations: 3, interval: 10}
# GRPO alone reaches the level too, but by giving everyone one sentence. So it takes a few small steps.
grpo: {steps: 4, learning_rate: 1e-4, prompts_per_step: 9, generations: 4, patience: 0}
strategies:
  disclosure: {levels: 1}
