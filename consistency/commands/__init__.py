"""What each `consistency` command does, a file for each. `run` takes its options and gives the exit status."""
