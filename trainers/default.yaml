description: Two adapters, with rewards chosen by the failing assertions, and two merges of them.
lora: {rank: 8, alpha: 16}
grpo: {steps: 28, learning_rate: 5e-4, prompts_per_step: 16, generations: 2, kl: 0.2, interval: 10}
one_token: {steps: 180, learning_rate: 6e-4, generations: 32, kl: 0, interval: 30}
rewards: {alpha: 0, beta: 1}
strategies:
  direct: {remedies: 1}
  supported: {remedies: 1, supports: 1}
merges:
  # A short run stops before the goal. Averaging cancels some of its noise, which leaves room to go further.
  further: {method: task_arithmetic, scale: 1.5}
  ties: {method: ties, density: 0.5}
