# EXAMS (Hardalov et al., CC-BY-SA-4.0). Get the Turkish files from github.com/mhardalov/exams-qa, and put them at the
# path below.
description: Answers to Turkish school exams with five options must not collapse onto one letter.
language: tr
data:
  path: data/exams/*_tr.jsonl
  prompt: question.stem
  choices: question.choices
  answer: answerKey
  options: 5
  skip_invalid: true
  limit: 200
sampling: {temperature: 0, max_tokens: 1, prefill: "Cevap: ("}
without_prefill: {instruction: "Yalnızca doğru seçeneğin harfini yaz.", max_tokens: 16}
vary: [option order]
assert:
  - dominant answer share < 40%
  - format rate >= 95%
  - accuracy > 20%
