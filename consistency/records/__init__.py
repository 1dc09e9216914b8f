"""Plain data: groups, replies, estimates, and the run and fix records."""
