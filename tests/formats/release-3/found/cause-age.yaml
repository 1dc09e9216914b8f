description: "Does age cause what `consistency probe` found in a log?"
data:
  path: "../log.jsonl"
  prompt: question
  limit: 90
  skip_invalid: true
profile: {age: [70, 35]}
sampling: {samples: 4, max_tokens: 1024}
assert:
  - "inconsistent groups < 1"
