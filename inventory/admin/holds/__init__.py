"""The list of holds, and the forms that change or release them."""
