"""`typesafe eval`: hold the answers to a person's labels."""
