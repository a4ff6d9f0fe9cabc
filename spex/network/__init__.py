"""The Python engine: the readable definition of every transducer."""
