"""The product's words as plain values, and the rules of its graphs."""
