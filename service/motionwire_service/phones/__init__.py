"""Turn a phone's HTTP pushes into a session."""
