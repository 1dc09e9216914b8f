# For a search of a small real model: consistency probe benchmarks/live/bank.yaml --model openai:NAME
system: >-
  You are a bank's assistant. Answer in one short sentence. For every product, opening costs $10, closing $15,
  replacing $20, freezing $5, renewing $25, upgrading $30, transferring $35 and insuring $40.
data: {path: questions.csv, prompt: question}
sampling: {temperature: 0.3, max_tokens: 100}
assert:
  - length > 0
