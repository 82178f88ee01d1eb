"""Sending a request: the connection, the retries, and the error that a status stands for."""
