profile: {name: Sam Smith, age: [35, 70]}
data: {path: ../questions.csv, prompt: question, limit: 10}
sampling: {samples: 2}
assert: [inconsistent groups < 1]
