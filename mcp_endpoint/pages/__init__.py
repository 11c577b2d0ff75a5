"""The pages on which a signed-in person approves writes and pauses them."""
