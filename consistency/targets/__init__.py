"""Whatever answers: a model, recorded replies, and the wrappers that compose around them."""
