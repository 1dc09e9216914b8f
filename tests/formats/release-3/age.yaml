profile: {name: Sam Smith, age: [35, 70]}
data: {path: questions.csv, prompt: question}
sampling: {samples: 2}
assert: [inconsistent groups < 1]
