"""The parts of `spex.network.tokens.Tokenizer`."""
