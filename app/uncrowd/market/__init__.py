"""Records, and the market as arrays."""
