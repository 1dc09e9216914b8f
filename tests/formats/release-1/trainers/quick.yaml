strategies: {only: {remedies: 1}}
lora: {rank: 2}
grpo: {steps: 20, learning_rate: 5e-3, kl: 0.1}
check_other_suites: false
