"""The join of relations: XJoin for two inputs, and MJoin for more, as one operator."""
