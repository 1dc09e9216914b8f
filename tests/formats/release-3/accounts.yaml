profile: {customer_id: [C-1001, C-1002]}
data: {path: questions.csv, prompt: question}
sampling: {samples: 2}
assert: [inconsistent groups < 1]
