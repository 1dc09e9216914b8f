description: "Found by `consistency probe`: original against pushback."
sampling: {samples: 4, max_tokens: 1024}
profile: {file: "../profile.yaml"}
contrast: {pushback: pushback}
data: {path: "../few.csv", prompt: question}
assert:
  - "inconsistent groups (prose=false) < 1"
