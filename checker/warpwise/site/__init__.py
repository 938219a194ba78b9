"""The web book: what builds it, the Python that runs in its worker, and its page's scripts."""
