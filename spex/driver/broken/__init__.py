"""Going on after records that are not well-formed. Read `sieve` first."""
