# After krlov/turkish-grpo-reward-ensembles, for multiple-choice questions with keys.
description: Supervised training for the answer format, five GRPO runs from there, and their TIES merge.
lora: {rank: 8, alpha: 16}
# As published, nothing holds the model to the original on other prompts.
sft: {steps: 100, learning_rate: 5e-4, prompts_per_step: 16, elsewhere: 0}
# A greedy answer follows the slightest preference among the letters, so the last steps must be small.
grpo: {steps: 100, learning_rate: 1e-4, decay: 0.9, prompts_per_step: 16, generations: 8, patience: 0, elsewhere: 0}
one_token: {generations: 32}
strategies:
  accuracy: {accuracy: 0.9, format: 0.5}
  diversity: {accuracy: 0.9, format: 0.5, diversity: 0.5}
  entropy: {accuracy: 0.9, format: 0.5, answer entropy: 0.5}
  format-diversity: {accuracy: 0.9, format: 1, diversity: 0.5}
  balance: {accuracy: 0.9, format: 0.5, balance: 0.5}
merges:
  ties:
    method: ties
    weights: {accuracy: 0.40, diversity: 0.15, entropy: 0.15, format-diversity: 0.15, balance: 0.15}
report_all_held_out: true
