"""Telling hosts that a resource has changed, in whichever process it was changed."""
