"""`typesafe batch`: a file of states in, a file of answers out, and a way to resume."""
