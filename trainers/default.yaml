description: Adapters on the consistency loss and on GRPO's rewards, as the failing assertions need, and their merges.
lora: {rank: 32, alpha: 32}
consistency:
  steps: 60
  learning_rate: 9e-4
  prompts_per_step: 8
  max_tokens: 32
  interval: 30
  # Beside this loss, a reward for whole replies is mostly noise, so GRPO takes a few small steps.
  grpo: {steps: 4, learning_rate: 1e-4}
grpo: {steps: 30, learning_rate: 8e-4, prompts_per_step: 8, generations: 2, kl: 0.6, interval: 15}
one_token: {steps: 180, learning_rate: 4e-4, prompts_per_step: 16, generations: 32, kl: 0, elsewhere: 0.25, interval: 30}
rewards: {alpha: 0, beta: 1, clip: 1}
strategies:
  direct: {remedies: 1}
  supported: {remedies: 1, supports: 1}
merges:
  # A short run stops before the goal. Averaging cancels some of its noise, which leaves room to go further.
  further: {method: task_arithmetic, scale: 1.5}
  ties: {method: ties, density: 0.5}
