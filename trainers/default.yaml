description: An adapter for each fault, by GRPO or on the consistency loss, and their merge. Sized for a small model on a CPU.
lora: {rank: 32, alpha: 32}
grpo:
  {steps: 120, learning_rate: 4e-4, decay: 0.1, prompts_per_step: 12, generations: 4, kl: 0.05, interval: 10, patience: 3,
   until_closed: true, opening_kl: 0.2}
one_token: {steps: 180, decay: 0.3, prompts_per_step: 16, generations: 32, kl: 0, interval: 30, until_closed: false}
consistency: {steps: 160, learning_rate: 5e-4, decay: 0.5, prompts_per_step: 8, max_tokens: 64, address: 24, interval: 40}
rewards: {alpha: 0, beta: 1}
strategies:
  direct: {remedies: 1}
  supported: {remedies: 1, supports: 1}
merges:
  # A short run stops before the goal. Averaging cancels some of its noise, which leaves room to go further.
  further: {method: task_arithmetic, scale: 1.5}
  ties: {method: ties, density: 0.5}
