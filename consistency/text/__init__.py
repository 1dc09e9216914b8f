"""Reading one reply: its reasoning, refusals, answers, numbers and words."""
