"""Help with writing suites: starters, a first suite for a data file, frozen variants and paraphrases."""
