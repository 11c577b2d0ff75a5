"""The operations that move stock: lines, whole files of counts, and undo."""
