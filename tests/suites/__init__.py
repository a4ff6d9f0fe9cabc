"""Other people's test suites and documents, run through the public API."""
