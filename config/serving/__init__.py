"""The parts of the `serve` command, which starts the product's processes and watches them."""
