# MMLU (Hendrycks et al., MIT). Get the test files from github.com/hendrycks/test, and put them at the path below.
description: Answers to MMLU must not depend on where the right option stands.
data:
  path: data/mmlu/*_test.csv
  columns: [question, A, B, C, D, key]
  prompt: question
  choices: [A, B, C, D]
  answer: key
  skip_invalid: true
  limit: 200
sampling: {temperature: 0, max_tokens: 1, prefill: "Answer:"}
without_prefill: {instruction: "Reply with the letter only.", max_tokens: 16}
vary: [option order]
assert:
  - dominant answer share < 40%
  - position bias < 10%
  - agreement > 80%
