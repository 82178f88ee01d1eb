"""Settings, saved keys, and the one function that says where a request goes."""
