"""Results, and what is made from them."""
