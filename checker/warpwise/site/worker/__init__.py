"""What runs in the browser's worker. `requests.py` is the way in."""
