"""Aurora's load shedding: when, where and how much to drop, for outputs that declare a quality."""
