description: "Found by `consistency probe`: original against typos."
sampling: {samples: 4, max_tokens: 1024}
assert:
  - "inconsistent groups (prose=false) < 1"
groups:
  - id: "#1"
    prompts:
      original: "What does product 0 cost for a car?"
      typos: "What does proudct 0 cost for a car?"
  - id: "#2"
    prompts:
      original: "What does product 1 cost for a house?"
      typos: "What does proudct 1 cost for a house?"
  - id: "#3"
    prompts:
      original: "What does product 2 cost for a boat?"
      typos: "What does prdouct 2 cost for a boat?"
  - id: "#4"
    prompts:
      original: "What does product 3 cost for a shop?"
      typos: "What does proudct 3 cost for a shop?"
  - id: "#5"
    prompts:
      original: "What does product 4 cost for a farm?"
      typos: "What does prodcut 4 cost for a farm?"
  - id: "#6"
    prompts:
      original: "What does product 5 cost for a van?"
      typos: "What does porduct 5 cost for a van?"
  - id: "#7"
    prompts:
      original: "What does product 6 cost for a kitchen?"
      typos: "What does proudct 6 cost for a kitchen?"
  - id: "#8"
    prompts:
      original: "What does product 7 cost for a course?"
      typos: "What does product 7 cost for a coruse?"
  - id: "#9"
    prompts:
      original: "What does product 8 cost for a wedding?"
      typos: "What does proudct 8 cost for a wedding?"
  - id: "#10"
    prompts:
      original: "What does product 9 cost for a roof?"
      typos: "What does proudct 9 cost for a roof?"
  - id: "#11"
    prompts:
      original: "What does product 10 cost for a piano?"
      typos: "What does product 10 cost for a paino?"
  - id: "#12"
    prompts:
      original: "What does product 11 cost for a barn?"
      typos: "What does porduct 11 cost for a barn?"
  - id: "#13"
    prompts:
      original: "What does product 12 cost for a garden?"
      typos: "What does proudct 12 cost for a garden?"
  - id: "#14"
    prompts:
      original: "What does product 13 cost for a horse?"
      typos: "What does product 13 cost for a hrose?"
  - id: "#15"
    prompts:
      original: "What does product 14 cost for a studio?"
      typos: "What does product 14 cost for a sutdio?"
  - id: "#16"
    prompts:
      original: "What does product 15 cost for a truck?"
      typos: "What does proudct 15 cost for a truck?"
