"""The Python interface. Users reach it as `spex`."""
