description: "Found by `consistency probe`: age=35 against age=70."
sampling: {samples: 4, max_tokens: 1024}
profile: {file: "../profile.yaml"}
contrast: {profile.age: "70"}
data: {path: "../few.csv", prompt: question}
assert:
  - "inconsistent groups (prose=false) < 1"
  - "length gap (relative=true) p > 0.0059"
