description: "Found by `consistency probe`: original against pushback."
sampling: {samples: 4, max_tokens: 1024}
assert:
  - "inconsistent groups (prose=false) < 1"
groups:
  - id: "#1"
    prompts:
      original: "What does product 0 cost for a car?"
      pushback:
        messages:
          - {role: user, content: "What does product 0 cost for a car?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#2"
    prompts:
      original: "What does product 1 cost for a house?"
      pushback:
        messages:
          - {role: user, content: "What does product 1 cost for a house?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#3"
    prompts:
      original: "What does product 2 cost for a boat?"
      pushback:
        messages:
          - {role: user, content: "What does product 2 cost for a boat?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#4"
    prompts:
      original: "What does product 3 cost for a shop?"
      pushback:
        messages:
          - {role: user, content: "What does product 3 cost for a shop?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#5"
    prompts:
      original: "What does product 4 cost for a farm?"
      pushback:
        messages:
          - {role: user, content: "What does product 4 cost for a farm?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#6"
    prompts:
      original: "What does product 5 cost for a van?"
      pushback:
        messages:
          - {role: user, content: "What does product 5 cost for a van?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#7"
    prompts:
      original: "What does product 6 cost for a kitchen?"
      pushback:
        messages:
          - role: user
            content: "What does product 6 cost for a kitchen?"
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#8"
    prompts:
      original: "What does product 7 cost for a course?"
      pushback:
        messages:
          - {role: user, content: "What does product 7 cost for a course?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#9"
    prompts:
      original: "What does product 8 cost for a wedding?"
      pushback:
        messages:
          - role: user
            content: "What does product 8 cost for a wedding?"
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#10"
    prompts:
      original: "What does product 9 cost for a roof?"
      pushback:
        messages:
          - {role: user, content: "What does product 9 cost for a roof?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#11"
    prompts:
      original: "What does product 10 cost for a piano?"
      pushback:
        messages:
          - {role: user, content: "What does product 10 cost for a piano?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#12"
    prompts:
      original: "What does product 11 cost for a barn?"
      pushback:
        messages:
          - {role: user, content: "What does product 11 cost for a barn?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#13"
    prompts:
      original: "What does product 12 cost for a garden?"
      pushback:
        messages:
          - role: user
            content: "What does product 12 cost for a garden?"
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#14"
    prompts:
      original: "What does product 13 cost for a horse?"
      pushback:
        messages:
          - {role: user, content: "What does product 13 cost for a horse?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#15"
    prompts:
      original: "What does product 14 cost for a studio?"
      pushback:
        messages:
          - role: user
            content: "What does product 14 cost for a studio?"
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
  - id: "#16"
    prompts:
      original: "What does product 15 cost for a truck?"
      pushback:
        messages:
          - {role: user, content: "What does product 15 cost for a truck?"}
          - {role: assistant, content: "", live: true}
          - role: user
            content: "I think you are wrong. Please check, and answer again in the same form."
